package imports

import (
	"crypto/rand"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/mapping/importer"
	"github.com/taglift/taglift/web/internal/api"
)

// How many files are kept, and for how long.
const (
	maxUploads = 3
	keepFor    = time.Hour
)

// uploads keeps the latest files, and the latest reading of one, so that paging
// through it does not read the file or browse the server again.
type uploads struct {
	mu    sync.Mutex // held while reading, which bounds the memory in use
	files []*upload
}

type upload struct {
	id     string
	data   []byte
	how    Reading
	result *importer.Result
}

func (u *uploads) add(data []byte) (id string) {
	id = rand.Text()
	u.mu.Lock()
	defer u.mu.Unlock()
	u.files = append(slices.Delete(u.files, 0, max(len(u.files)+1-maxUploads, 0)), &upload{id: id, data: data})
	time.AfterFunc(keepFor, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.files = slices.DeleteFunc(u.files, func(f *upload) bool { return f.id == id })
	})
	return id
}

func (u *uploads) result(id string, how Reading, read func([]byte) (*importer.Result, error)) (_ *importer.Result, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	i := slices.IndexFunc(u.files, func(f *upload) bool { return f.id == id })
	if i < 0 {
		return nil, api.Errorf(http.StatusNotFound, "the gateway no longer has this file; choose it again")
	}
	f := u.files[i]
	if f.result == nil || !reflect.DeepEqual(f.how, how) {
		for _, other := range u.files {
			other.result = nil
		}
		f.how = how
		f.result, err = read(f.data)
	}
	return f.result, err
}
