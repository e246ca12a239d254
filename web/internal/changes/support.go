package changes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/web/internal/backup"
)

func (s *service) supportBundle() ([]byte, error) {
	d := s.Workspace.Draft()
	versions, _ := s.history.Versions()
	scrub := d.Scrubber(s.earlierSecrets()...)
	bundle := backup.Archive{"version.txt": []byte(versionText())}
	add := func(name, text string) { bundle[name] = []byte(scrub(text)) }

	texts, err := s.disk.Texts()
	if err != nil {
		add("config/error.txt", err.Error())
	}
	for name, text := range texts {
		if !filepath.IsLocal(name) {
			name = filepath.Join("elsewhere", filepath.Base(name))
		}
		if name != d.Main() {
			add("config/"+filepath.ToSlash(name), secret.HideFile(name, text))
		}
	}
	masked, _ := s.disk.Read(d.Main()) // Its error is the one above.
	add("config/"+d.Main(), masked)
	if len(d.Changed()) > 0 {
		masked, _ = d.Read(d.Main())
		add("draft/"+d.Main(), masked)
	}
	status := s.Gateway.Status()
	for name, value := range map[string]any{
		"status.json": status, "problems.json": status.Problems(), "history.json": versions, "draft.json": s.state(), "logs.json": s.logs.Lines(),
	} {
		if bundle[name], err = scrubbedJSON(value, scrub); err != nil {
			return nil, err
		}
	}
	var stacks bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // A Buffer does not fail. This form has no arguments.
	bundle["goroutines.txt"] = stacks.Bytes()
	return bundle.Pack()
}

// earlierSecrets are those of the versions that the log may still tell of.
func (s *service) earlierSecrets() (values []string) {
	for _, text := range s.history.Each(s.disk.Main()) {
		tree, _ := config.Get(text) // It was loaded, so it can be read.
		values = append(values, secret.Values(tree)...)
	}
	return values
}

// scrubbedJSON masks each text before JSON's escapes can disguise it.
func scrubbedJSON(value any, scrub func(string) string) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return json.MarshalIndent(secret.Map(tree, func(_ []string, text string) any { return scrub(text) }), "", "  ")
}

func versionText() string {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	text := fmt.Sprintf("made\t%s\nsystem\t%s/%s, %d cores\nheap\t%d bytes\n",
		time.Now().Format(time.RFC3339), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), memory.HeapAlloc)
	if info, ok := debug.ReadBuildInfo(); ok {
		text += info.String()
	}
	return text
}
