// Package feeds serves each stream to those who pull: its profile, its messages
// as a Linked Data Event Stream, and its messages as Server-Sent Events.
package feeds

import (
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/rdf/turtle"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/web/internal/api"
)

type service struct {
	gateway  *pipeline.Gateway
	findings *sync.Map // by stream
}

// Routes returns the package's part of the API.
func Routes(env *api.Env) []api.Route {
	s := service{env.Gateway, new(sync.Map)}
	return []api.Route{
		api.Raw("GET /streams/{stream}/profile", api.Viewer, "A stream's description in LDES terms", trig.MediaType, s.profile),
		api.Raw("GET /streams/{stream}/context", api.Viewer, "The RDF that describes a stream's tags and assets", trig.MediaType, s.context),
		api.Raw("GET /streams/{stream}/ldes", api.Viewer, "A stream as a Linked Data Event Stream", trig.MediaType, s.root),
		api.Raw("GET /streams/{stream}/ldes/{page}", api.Viewer, "A page of a Linked Data Event Stream", trig.MediaType, s.page),
		api.Raw("GET /streams/{stream}/events", api.Viewer, "A stream's messages as Server-Sent Events, resumed by Last-Event-ID", api.EventStream, s.events),
		api.Raw("GET /shapes/{template}", api.Viewer, "The SHACL shapes of a built-in template", turtle.MediaType, s.shapes),
	}
}

// naming is what every route of a stream takes.
type naming struct {
	Stream string `path:"stream" json:"-"`
	// Format is a sink's format. Without it, the header Accept decides.
	Format string `query:"format" json:"-"`
}

// feed is a stream as one request sees it.
type feed struct {
	*store.Log
	iri string // of the stream, whatever the gateway's address
	api string // the URL under which the request found the API
}

func (s service) open(r *api.Request, stream string) (feed, error) {
	l, err := s.gateway.Log(stream)
	if err != nil {
		return feed{}, api.Errorf(http.StatusNotFound, "%v", err)
	}
	if s.gateway.Plan().Config.Sources[stream].Temporary() {
		return feed{}, api.Errorf(http.StatusNotFound, "the stream %s is temporary, and so has no feed", stream)
	}
	scheme := "http://"
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return feed{l, s.gateway.Plan().Config.Site.Base + "stream/" + stream, scheme + r.Host + api.Prefix}, nil
}

func (f feed) url(rest string) string { return f.api + "/streams/" + f.Name() + "/" + rest }

// at returns the message at an offset, or nil if the store cannot give it.
func (f feed) at(offset uint64) *message.Message {
	for m, err := range f.Messages(offset) {
		if err == nil && m.ID.Offset == offset {
			return m
		}
		break
	}
	return nil
}

// negotiate returns the format that is named, or else the one that the request
// likes best, and sets the answer's type. TriG is the last resort.
func negotiate(r *api.Request, name string, needsGraphs bool) (message.Format, error) {
	best, bestQuality := message.TriG, 0.0
	for accepted := range strings.SplitSeq(r.Header.Get("Accept"), ",") {
		mediaType, params, _ := mime.ParseMediaType(accepted)
		quality, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			quality = 1
		}
		if f, _, err := message.FormatOf(mediaType); err == nil && quality > bestQuality && (f.HasGraphs() || !needsGraphs) {
			best, bestQuality = f, quality
		}
	}
	if name != "" {
		if err := best.UnmarshalText([]byte(name)); err != nil {
			return best, api.Errorf(http.StatusBadRequest, "%v", err)
		} else if needsGraphs && !best.HasGraphs() {
			return best, errNoGraphs(best)
		}
	}
	r.Reply.Header().Set("Content-Type", best.MediaType())
	r.Reply.Header().Add("Vary", "Accept")
	return best, nil
}

func errNoGraphs(f message.Format) error {
	return api.Errorf(http.StatusBadRequest, "each message is in a named graph, which %s cannot hold; use another format, such as trig", f)
}
