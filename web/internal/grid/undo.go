package grid

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Patch takes the table's text back to what it was, to the byte. Its holder keeps
// it, so each editor has steps of their own, and the gateway remembers nothing.
type Patch struct {
	// Base is a hash of the text that it fits.
	Base string `json:"base"`
	// Text replaces the bytes from Start up to End.
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

func hashOf(text string) string {
	hash := sha256.New()
	_, _ = io.WriteString(hash, text) // A hash does not fail.
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

// patchFor returns the patch of whole lines that makes one text another.
func patchFor(from, to string) *Patch {
	start, tail, shorter := 0, 0, min(len(from), len(to))
	for start < shorter && from[start] == to[start] {
		start++
	}
	start = strings.LastIndexByte(from[:start], '\n') + 1
	for tail < shorter-start && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	_, kept, _ := strings.Cut(from[len(from)-tail:], "\n")
	return &Patch{hashOf(from), start, len(from) - len(kept), to[start : len(to)-len(kept)]}
}

var errUnchanged = errors.New("the table is as it was")

// rewrite changes the draft's table, and returns the way back, or nil if there is no need.
func (s *service) rewrite(r *api.Request, change func(*workspace.Draft) (before, after string, _ *mapping.Table, _ error)) (undo *Patch, err error) {
	_, err = s.Change(r, func(d *workspace.Draft) error {
		before, after, table, err := change(d)
		if err != nil {
			return err
		}
		if before == after {
			return errUnchanged
		}
		undo = patchFor(after, before)
		return d.SetTable(table)
	})
	if errors.Is(err, errUnchanged) {
		return nil, nil
	}
	return undo, err
}

func (s *service) undo(r *api.Request, p Patch) (out Edited, err error) {
	out.Undo, err = s.rewrite(r, func(d *workspace.Draft) (before, after string, table *mapping.Table, err error) {
		if table, err = d.Table(); err != nil {
			return "", "", nil, err
		}
		if before = table.String(); hashOf(before) != p.Base {
			return "", "", nil, api.Errorf(http.StatusConflict, "the table has been changed elsewhere since, so this step cannot be taken")
		}
		if p.Start < 0 || p.Start > p.End || p.End > len(before) {
			return "", "", nil, api.Errorf(http.StatusBadRequest, "start and end are not within the table")
		}
		if table, err = mapping.ParseTable(before[:p.Start] + p.Text + before[p.End:]); err != nil {
			return "", "", nil, err
		}
		return before, table.String(), table, nil
	})
	return out, err
}
