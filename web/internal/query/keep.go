package query

import (
	"errors"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Keeping is a query that is to run as a derived stream.
type Keeping struct {
	Text
	// Name is the stream's, and with ".rq" the file's.
	Name string `json:"name"`
	// From are the streams that it reads, unless the query has windows that name them.
	From []string `json:"from,omitempty"`
	// Window is the size of a tumbling window, such as "1m". Without one, and without
	// windows of its own, the query runs over each message.
	Window string `json:"window,omitempty"`
}

var streamName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func (s service) keep(r *api.Request, in Keeping) (api.None, error) {
	r.Detail = in.Name
	if !streamName.MatchString(in.Name) {
		return api.None{}, errors.New(`a stream's name is 1 to 64 ASCII letters, digits, "-" and "_"`)
	}
	query, err := s.Gateway.Plan().ParseQuery(in.Query)
	if err != nil {
		return api.None{}, withStatus(r, err)
	}
	file := in.Name + ".rq"
	settings := map[string]any{"query": file}
	if in.Window != "" {
		settings["window"] = map[string]any{"size": in.Window}
	}
	if len(query.Windows) > 0 {
		in.From = nil
	}
	var from []any
	seen := map[string]bool{}
	for _, w := range query.Windows {
		in.From = append(in.From, w.Stream.Value()[strings.LastIndexAny(w.Stream.Value(), ":/#")+1:])
	}
	for _, stream := range in.From {
		if !seen[stream] {
			seen[stream], from = true, append(from, stream)
			settings["from"] = from
		}
	}
	_, err = s.Change(r, func(d *workspace.Draft) error {
		if old, _ := d.Get("streams", in.Name); old != nil {
			return api.Errorf(http.StatusConflict, "there is already a stream %q", in.Name)
		}
		if old, err := d.Read(file); !errors.Is(err, fs.ErrNotExist) && old != in.Query {
			return api.Errorf(http.StatusConflict, "there is already a file %s; choose another name", file)
		}
		_, before := d.Fork().Plan()
		if err := errors.Join(d.Write(file, in.Query), d.Set(settings, "streams", in.Name)); err != nil {
			return err
		}
		_, err := d.Plan()
		if own := api.ProblemsOf(err, "streams", in.Name); len(own) > 0 || before != nil {
			return api.AsError(own)
		}
		return api.Causes(api.LinesOf(err))
	})
	return api.None{}, err
}
