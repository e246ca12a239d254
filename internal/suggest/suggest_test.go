package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"url", "topics", "commit_every"}
	for word, want := range map[string]string{
		"URL": `; did you mean "url"?`, "topic": `; did you mean "topics"?`, "tpoics": `; did you mean "topics"?`,
		"comit-every": `; did you mean "commit_every"?`, "qos": "; the choices are commit_every, topics, url",
	} {
		if got := Hint(word, known); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
	if got := Hint("a", nil); got != "" {
		t.Errorf("with no choices: %q", got)
	}
}
