package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/stream"
)

// fileReader returns a text file of at most limit bytes; see config.Overlay.
type fileReader = func(path string, limit int64) (string, error)

// compile reads the files of a query, of shapes or of a graph pattern.
func (p *streamPlan) compile(read fileReader, allows func(endpoint string) bool, report *config.Report) {
	m := &stream.Material{Stream: p.name, From: p.From, Texts: map[string]string{}}
	m.Base, m.Vocabulary, m.Prefixes = p.derivation.Terms()
	p.material = m
	complete := true
	for _, file := range p.definition.Files() {
		text, err := p.readFile(file, read)
		if err != nil {
			list, _, _ := strings.Cut(file.Key, ".")
			if p.Options.Has(file.Key) {
				list = file.Key // Else a single item stands in the list's place.
			}
			p.Options.Errorf(list, "%v", err)
			complete = false
		}
		m.Texts[file.Name] = text
	}
	if !complete {
		return
	}
	var mistakes []stream.Mistake
	p.definition, mistakes = p.definition.Compile(m, allows)
	for _, x := range mistakes {
		switch {
		case x.File != "" && x.Line > 0:
			report.Errorf(p.Options.Path(x.File), x.Line, "column %d: %s", x.Column, x.Text)
		case x.File != "":
			report.Errorf(p.Options.Path(x.File), 0, "%s", x.Text)
		case x.Line > 0:
			p.Options.Errorf(x.Key, "line %d, column %d of the pattern: %s", x.Line, x.Column, x.Text)
		default:
			p.Options.Errorf(x.Key, "%s", x.Text)
		}
	}
	p.saved, _ = json.Marshal(savedMaterial{outsideVersion, *m}) // It holds nothing that JSON cannot.
}

func (p *streamPlan) readFile(file stream.File, read fileReader) (string, error) {
	if strings.HasPrefix(file.Key, "shapes") && !strings.ContainsAny(file.Name, "./") {
		return mapping.BuiltinShapes(file.Name)
	}
	path := p.Options.Path(file.Name)
	text, err := read(path, file.Limit)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	return text, nil
}

// trialFiles reads nothing from the disk, as a trial need not come from someone who
// may. It has some texts by their names, and those that the plan's streams use.
func (p *Plan) trialFiles(given map[string]string) fileReader {
	texts := config.Overlay{}
	for _, s := range p.streams {
		if s.material != nil {
			for name, text := range s.material.Texts {
				texts[filepath.Clean(name)] = text
			}
		}
	}
	for name, text := range given {
		texts[filepath.Clean(name)] = text
	}
	return func(path string, limit int64) (string, error) {
		if _, found := texts[filepath.Clean(path)]; !found {
			return "", errors.New("a trial has only the files of saved streams")
		}
		return texts.Read(path, limit)
	}
}
