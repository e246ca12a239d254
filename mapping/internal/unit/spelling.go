package unit

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// times is the one multiplication sign that tidy leaves.
const times = "·"

var (
	// Compatibility normalisation would turn these stand-ins for ° into other things.
	degreeSigns = strings.NewReplacer("º", "°", "˚", "°")
	signs       = strings.NewReplacer(
		"°", "deg", "μ", "u", "−", "-", "⁄", "/", "∕", "/", "^", "", "**", "", "(", " ", ")", " ",
		". ", " ", ".", times, "*", times, "×", times, "⋅", times, "∙", times, "•", times,
	)
	hyphen = regexp.MustCompile(`-(\D)`)
)

// tidy rewrites the many ways to type a sign as one. It keeps case and spaces.
func tidy(text string) string {
	text = norm.NFKC.String(degreeSigns.Replace(text))
	text = signs.Replace(strings.TrimSuffix(text, "."))
	return hyphen.ReplaceAllString(text, times+"$1")
}

// symbolKey is what the tidy spellings of one symbol have in common.
func symbolKey(text string) string { return strings.Join(strings.Fields(text), "") }

// foldKey is symbolKey without regard to case.
func foldKey(text string) string { return strings.ToLower(symbolKey(text)) }

var nameVariants = strings.NewReplacer(
	"meter", "metre", "liter", "litre", "gramme", "gram", "feet", "foot", "inches", "inch", times, " ",
)

// nameKey is what the tidy spellings of one English name have in common,
// singular or plural, British or American.
func nameKey(text string) string {
	var key strings.Builder
	for word := range strings.FieldsSeq(nameVariants.Replace(strings.ToLower(text))) {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		key.WriteString(word)
	}
	return key.String()
}
