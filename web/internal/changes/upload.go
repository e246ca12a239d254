package changes

import (
	"errors"
	"io"
	"net/http"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Upload names a file that is being sent.
type Upload struct {
	Name string `query:"name" json:"-"`
}

// Uploaded says how the configuration can name a file.
type Uploaded struct {
	Path string `json:"path"`
}

func uploadRoute(env *api.Env) api.Route {
	return api.JSON("POST /files", api.Admin, "Save a certificate, key or schema in the configuration's folder", func(r *api.Request, in Upload) (out Uploaded, err error) {
		data, err := readBody(r, workspace.MaxAttachment)
		if err == nil {
			out.Path, err = env.Workspace.Upload(in.Name, data)
		}
		r.Detail = out.Path
		return out, err
	}).Taking("application/octet-stream")
}

func readBody(r *api.Request, limit int64) ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(r.Reply, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.Errorf(http.StatusRequestEntityTooLarge, "the file is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
