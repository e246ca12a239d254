package secret

import (
	"cmp"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/textfile"
)

// Unreadable stands for a file in which the secrets cannot be told from the rest.
const Unreadable = "# This file is not shown: it is not valid YAML, so its secrets cannot be masked.\n"

// minLength is the least at which a secret is looked for within other text. A
// shorter one would be found in ordinary words and numbers.
const minLength = 4

var (
	comment  = regexp.MustCompile(`(?m)(?:^|[ \t])#.*`)
	assigned = regexp.MustCompile(`(?i)((?:` + keyWords + `)\w*["']?(?:\s+(?:is|was))?\s*[:=]\s*)\S.*`)
	inURL    = regexp.MustCompile(`(://(?:[^\s:/@"]*:)?)[^\s/"]+@`)
)

// Scrubber returns a function that masks the given secrets, and the logins of
// URLs, in any text.
func Scrubber(values []string) func(string) string {
	var forms []string
	for _, value := range values {
		plain, _ := url.PathUnescape(value)
		quoted := strconv.Quote(value)
		forms = append(forms, value, plain, quoted[1:len(quoted)-1], url.QueryEscape(value))
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		if len(form) >= minLength {
			pairs = append(pairs, form, Mask)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return inURL.ReplaceAllString(replacer.Replace(text), "${1}"+Mask+"@") }
}

// commentHider masks a comment, which may be a setting that was switched off.
func commentHider(tree any) func(string) string {
	scrub := Scrubber(Values(tree))
	return func(text string) string { return assigned.ReplaceAllString(scrub(text), "${1}"+Mask) }
}

// HideText returns a configuration file with its secrets masked.
func HideText(text string) string { return HideChanges(text, text) }

// HideChanges is HideText for the later side of a diff: it marks each secret that
// differs from the earlier file's, which two masks would not show.
func HideChanges(earlier, text string) string {
	before, _ := config.Get(earlier) // If it cannot be read, nothing is marked.
	tree, err := config.Get(text)
	if err != nil {
		return Unreadable
	}
	text, err = config.Set(text, Map(tree, func(path []string, text string) any {
		masked := hide(path, text)
		if was, ok := At(before, path...).(string); ok && was != text && hide(path, was) == masked {
			return strings.ReplaceAll(masked, Mask, Mask+"(changed)")
		}
		return masked
	}))
	if err != nil {
		return Unreadable
	}
	return comment.ReplaceAllStringFunc(text, commentHider(tree))
}

// RestoreText returns an edit of what HideText gave for an earlier file, with the
// values of tree, which Restore made from it. Masked lines that were left alone
// come back as they were written.
func RestoreText(text, earlier string, tree any) (string, error) {
	restored, err := config.Set(restoreComments(text, earlier), tree)
	if err != nil {
		return "", err
	}
	if merged, ok := textfile.Merge(HideText(earlier), earlier, text); ok {
		if again, err := config.Set(merged, tree); err == nil && again == merged && HideText(merged) == HideText(restored) {
			return merged, nil
		}
	}
	return restored, nil
}

// restoreComments undoes what HideText did to the comments of an earlier file,
// for those that are still comments.
func restoreComments(text, earlier string) string {
	tree, _ := config.Get(earlier) // If it cannot be read, it was not shown.
	hide, originals := commentHider(tree), map[string][]string{}
	for _, original := range comment.FindAllString(earlier, -1) {
		masked := hide(original)
		originals[masked] = append(originals[masked], original)
	}
	restored := comment.ReplaceAllStringFunc(text, func(masked string) string {
		queue := originals[masked]
		if len(queue) == 0 {
			return masked
		}
		originals[masked] = queue[1:]
		return queue[0]
	})
	before, _ := config.Get(text)
	if after, err := config.Get(restored); err != nil || !reflect.DeepEqual(before, after) {
		return text
	}
	return restored
}
