package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/taglift/taglift/internal/pipe"
)

// newFiles are the outputs that a pipe begins afresh, each with the name that
// its predecessor has meanwhile, or "".
type newFiles map[string]string

// setAside changes no file unless every input file is there, and is no output.
func (c *pipeCommand) setAside(from, to []pipe.Endpoint) (newFiles, error) {
	var inputs []os.FileInfo
	for _, e := range from {
		info, err := os.Stat(e.Path())
		if e.Type == "stdin" {
			info, _ = os.Stdin.Stat()
		} else if err != nil && e.Path() != "" {
			return nil, fmt.Errorf("cannot read %s: %w", e.Path(), errors.Unwrap(err))
		}
		inputs = append(inputs, info)
	}
	files := newFiles{}
	for _, e := range to {
		switch info, err := os.Stat(e.Path()); {
		case e.Path() == "":
		case errors.Is(err, fs.ErrNotExist):
			files[e.Path()] = ""
		case err != nil:
			return nil, err
		case slices.ContainsFunc(inputs, func(in os.FileInfo) bool { return in != nil && os.SameFile(in, info) }):
			return nil, usageError(e.Name + " is both an input and an output")
		case c.Overwrite:
			files[e.Path()] = e.Path() + ".old-" + rand.Text()[:6]
		case info.Size() > 0 && !c.Append:
			return nil, fmt.Errorf("%s exists; give --overwrite or --append", e.Name)
		}
	}
	moved := newFiles{}
	for path, old := range files {
		if old != "" {
			if err := os.Rename(path, old); err != nil {
				return nil, errors.Join(err, moved.settle(true))
			}
		}
		moved[path] = old
	}
	return files, nil
}

// settle deletes the predecessors, or with undo leaves all as it was.
func (files newFiles) settle(undo bool) (err error) {
	for path, old := range files {
		switch {
		case undo && old != "":
			err = errors.Join(err, os.Rename(old, path))
		case undo:
			if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		case old != "":
			err = errors.Join(err, os.Remove(old))
		}
	}
	return err
}
