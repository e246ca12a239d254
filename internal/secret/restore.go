package secret

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var beforeHost = regexp.MustCompile(`(^|://)[^,]*@`)

// Destination says to whom the value at a path may be sent: the type and the
// addresses of its source or sink, whatever that is called.
func Destination(tree any, path []string) string {
	owner := path[:min(len(path), 1)]
	if inConnection(path) {
		owner = path[:2]
	} else if len(path) > sectionDepth && path[0] == "sql" {
		owner = path[:sectionDepth]
	}
	kind, _ := At(tree, slices.Concat(owner, []string{"type"})...).(string)
	to := []string{kind}
	Walk(At(tree, owner...), func(path []string, text string) {
		if isAddress(path) {
			to = append(to, beforeHost.ReplaceAllString(hide(path, text), "$1"))
		}
	})
	return strings.Join(to, " ")
}

// Restore returns a configuration with each mask replaced by the secret that it
// stands for in an earlier one, and the paths of those that stand for none,
// which it leaves out.
//
// A secret only returns to the same key of a source or sink with the same
// destination. Otherwise it could be moved to where it is shown, or be sent to
// a server of the editor's choice.
func Restore(masked, earlier any) (tree any, lost []string) {
	tree = Map(masked, func(path []string, text string) any {
		if !slices.ContainsFunc(parts(path, text), func(p [2]int) bool { return strings.Contains(text[p[0]:p[1]], Mask) }) {
			return text
		}
		if was, ok := find(masked, earlier, path); ok && text == hide(path, was) {
			return was
		}
		if lost = append(lost, strings.Join(path, ".")); IsKey(path) {
			return nil
		}
		return strings.NewReplacer(":"+Mask+"@", "@", Mask+"@", "", Mask, "").Replace(text)
	})
	return tree, lost
}

// find returns the earlier value at a path. A new source or sink may be an
// earlier one renamed or copied, if that leaves no doubt.
func find(masked, earlier any, path []string) (was string, ok bool) {
	candidates := [][]string{path}
	if inConnection(path) && At(earlier, path[:2]...) == nil {
		all, _ := At(earlier, path[0]).(map[string]any)
		user, _ := At(masked, path[0], path[1], "username").(string)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if theirs, _ := At(all[name], "username").(string); theirs == user {
				candidates = append(candidates, slices.Concat([]string{path[0], name}, path[2:]))
			}
		}
	}
	for _, at := range candidates {
		if text, has := At(earlier, at...).(string); has && Destination(earlier, at) == Destination(masked, path) {
			if ok && text != was {
				return "", false
			}
			was, ok = text, true
		}
	}
	return was, ok
}
