package streams

import (
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/workspace"
)

// These bound the samples of each stream.
const maxSamples, maxSampleText = 3, 8 << 10

// Output is what a query, shapes or a graph pattern would store in one stream.
type Output struct {
	Stream   string `json:"stream"`
	Messages int    `json:"messages"`
	// Latest are some of them in TriG, the last first, and cut short if long.
	Latest []string `json:"latest"`
}

// filesOf returns the texts that the draft's streams name.
func filesOf(d *workspace.Draft) map[string]string {
	files := map[string]string{}
	for _, n := range d.Named() {
		if n.Use == workspace.Text && strings.HasPrefix(n.Key, streams+".") {
			if text, err := d.Read(n.Name); err == nil { // The trial reports one that is missing.
				files[n.Name] = text
			}
		}
	}
	return files
}

func outputsOf(tried *pipeline.Tried) (outputs []Output) {
	renderer := message.NewRenderer(message.TriG)
	for _, stream := range slices.Sorted(maps.Keys(tried.Messages)) {
		messages := tried.Messages[stream]
		out := Output{Stream: stream, Messages: len(messages)}
		for _, m := range slices.Backward(messages[max(len(messages)-maxSamples, 0):]) {
			text, _ := renderer.AppendDocument(nil, &m) // TriG holds any message.
			if len(text) > maxSampleText {
				text = append(text[:maxSampleText], "…"...)
			}
			out.Latest = append(out.Latest, strings.ToValidUTF8(string(text), ""))
		}
		outputs = append(outputs, out)
	}
	return outputs
}
