package opcua

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/internal/fsutil"
)

// indexes remembers which namespace each index in the configuration stood for
// when it was first used. Servers renumber their namespaces, and ns=2;s=Temp
// must not then become another machine's temperature.
type indexes struct {
	URL  string            `json:"url"`
	URIs map[uint16]string `json:"namespaces"`

	file    string
	unsaved bool
}

// loadIndexes always returns indexes. They are empty if the file is for another
// URL, or cannot be read.
func loadIndexes(dir, url string) (*indexes, error) {
	x := &indexes{URL: url, URIs: map[uint16]string{}, file: filepath.Join(dir, "namespaces.json")}
	data, err := os.ReadFile(x.file)
	if errors.Is(err, fs.ErrNotExist) {
		return x, nil
	}
	var saved indexes
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil {
		return x, fmt.Errorf("reading %s: %w", x.file, err)
	}
	if saved.URL == url && saved.URIs != nil {
		x.URIs = saved.URIs
	}
	return x, nil
}

// pin returns the address with the URI that its index first stood for.
func (x *indexes) pin(a address, namespaces []string) address {
	index := a.id.Namespace()
	if index == 0 {
		return a
	}
	if _, known := x.URIs[index]; !known && int(index) < len(namespaces) && namespaces[index] != "" {
		x.URIs[index], x.unsaved = namespaces[index], true
	}
	if uri, known := x.URIs[index]; known && (int(index) >= len(namespaces) || namespaces[index] != uri) {
		a.uri = uri
	}
	return a
}

func (x *indexes) save() error {
	if !x.unsaved {
		return nil
	}
	data, err := json.MarshalIndent(x, "", "  ")
	if err == nil {
		err = fsutil.WriteFile(x.file, append(data, '\n'), 0o644)
	}
	x.unsaved = err != nil
	return err
}

// resolve returns a node's ID in this session.
func (r *reader) resolve(a address) (*ua.NodeID, error) {
	namespaces := r.session.Namespaces()
	return r.indexes.pin(a, namespaces).resolve(namespaces)
}

// reviewIndexes saves what is new, and warns of the indexes that have moved.
func (r *reader) reviewIndexes() {
	if !r.setup.Probe {
		r.out.Warn("saving namespace indexes", r.indexes.save())
	}
	namespaces := r.session.Namespaces()
	for index, uri := range r.indexes.URIs {
		var moved error
		if int(index) >= len(namespaces) || namespaces[index] != uri {
			moved = fmt.Errorf("it no longer stands for %s, which its addresses still mean; write them as nsu=URI;…, "+
				"and delete %s before the next start", uri, r.indexes.file)
		}
		r.out.Warn(fmt.Sprintf("ns=%d", index), moved)
	}
}
