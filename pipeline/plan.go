// Package pipeline wires sources, the mapping, the store, derived streams and
// sinks together, and applies a changed configuration while they run.
package pipeline

import (
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline/internal/federate"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// Connectors are the types of source and sink that a configuration may use.
type Connectors struct {
	Sources []southbound.Connector
	Sinks   []northbound.Connector
}

// Loader reads a configuration.
type Loader struct {
	Path       string
	Connectors Connectors
	Log        *slog.Logger
	// Probe makes sources that are only to be looked at; see southbound.Setup.
	Probe bool
	// Overlay has files that are read in place of those on disk.
	Overlay config.Overlay
}

// Plan is a configuration that has been checked in full, and not yet started.
type Plan struct {
	Config   *config.Config
	Mapping  *mapping.Mapping
	Warnings []string

	loader  Loader
	sources map[string]*sourcePlan
	streams map[string]*streamPlan
	sinks   map[string]*sinkPlan
	// services answers the SERVICE patterns of every query.
	services *federate.Client
	shapes   siteShapes
}

type sourcePlan struct {
	config.Source
	certificates []Certificate // as they were when the source read them
	source       southbound.Source
	listens      bool
	// datasource is the key that says what it subscribes to, and shape is its schema.
	datasource string
	shape      ddl.Shape
	// files are the texts that it was made from, besides its options.
	files map[string]string
	// requests are the tags that it reads, unless it takes whatever arrives.
	requests []mapping.Request
	// mapping is the one in force, which may be newer than the plan's.
	mapping atomic.Pointer[mapping.Mapping]
}

type sinkPlan struct {
	config.Sink
	settings     northbound.Settings
	sink         northbound.Sink
	certificates []Certificate // as they were when the sink read them
}

// Load reads and checks the configuration and every file that it names, without
// using the network or the store. The error lists all that is wrong, one
// "FILE:LINE: cause" a line.
func (l Loader) Load() (*Plan, error) {
	var report config.Report
	c := l.Overlay.Load(l.Path, &report)
	if c == nil {
		return nil, report.Err()
	}
	p := &Plan{Config: c, loader: l, sources: map[string]*sourcePlan{}, streams: map[string]*streamPlan{}, sinks: map[string]*sinkPlan{}}
	p.Mapping = mapping.Load(mapping.Setup{
		Site: c.Site.ID, Base: c.Site.Base, Vocabulary: c.Site.Vocabulary,
		Sources: sortedKeys(c.Sources), Streams: sortedKeys(c.Streams), Options: c.Rest, Report: &report, Read: l.Overlay.Read,
	})
	l.checkSchemaFiles(c)
	for _, name := range sortedKeys(c.Sources) {
		l.planSource(p, name, &report)
	}
	p.services = federate.New(c.Services)
	for name, s := range c.Streams {
		p.streams[name] = p.planStream(name, s, l.Overlay.Read, &report)
		p.checkExpressions(p.streams[name])
		if len(c.Sources) > 0 { // A central worker has none, and reads those of its sites.
			p.streams[name].definition.CheckSources(slices.Concat(sortedKeys(c.Sources), sortedKeys(c.Streams)), s.Options.Warnf)
		}
	}
	for name, s := range c.Sinks {
		if connector, ok := choose(l.Connectors.Sinks, s.Type, s.Options, func(c northbound.Connector) string { return c.Type }); ok {
			p.sinks[name] = l.planSink(c, name, connector)
		}
	}
	p.shapes = loadSiteShapes(c, p.Mapping, l.Overlay, &report)
	warnOfUnreadStreams(c)
	if err := report.Err(); err != nil {
		return nil, err
	}
	p.Warnings = report.Warnings()
	return p, nil
}

// warnOfUnreadStreams looks for a stream that was forgotten in the sinks' `from`.
func warnOfUnreadStreams(c *config.Config) {
	read := []string{config.DeadLetterStream}
	for _, s := range c.Sinks {
		read = append(read, s.From...)
	}
	for name, s := range c.Streams {
		if read = append(append(read, s.From...), s.Late, s.Invalid, s.Reports); len(s.Routes) > 0 {
			read = append(read, name) // It takes what no route wants.
		}
	}
	for _, name := range c.StreamNames() {
		if len(c.Sinks) > 0 && !slices.Contains(read, name) && !c.Sources[name].Temporary() {
			c.Rest.Warnf("sinks", "no sink has the stream %s in its `from`, so that is stored and not forwarded", name)
		}
	}
}

// choose finds the connector of a type. Of two, the later wins.
func choose[C any](connectors []C, wanted string, at *config.Section, typeOf func(C) string) (none C, ok bool) {
	var types []string
	for _, c := range slices.Backward(connectors) {
		if types = append(types, typeOf(c)); typeOf(c) == wanted {
			return c, true
		}
	}
	if wanted == "" {
		at.Errorf("type", "is required%s", suggest.Hint("", types))
	} else {
		at.Errorf("type", "unknown type %q%s", wanted, suggest.Hint(wanted, types))
	}
	return none, false
}

// planSource adds one of the configuration's sources to the plan.
func (l Loader) planSource(p *Plan, name string, report *config.Report) {
	s := &sourcePlan{Source: p.Config.Sources[name], files: map[string]string{}}
	connector, ok := choose(l.Connectors.Sources, s.Type, s.Options, func(c southbound.Connector) string { return c.Type })
	if !ok || s.Definition != nil && !p.bindDefinition(s, connector) {
		return
	}
	s.listens, s.datasource = connector.Listens, connector.Datasource
	s.mapping.Store(p.Mapping)
	var tags []southbound.Tag
	for _, r := range p.Mapping.Requests(name) {
		t, file, line := tagOf(r), r.File, r.Line
		t.Errorf = func(format string, args ...any) { report.Errorf(file, line, format, args...) }
		if tags = append(tags, t); !connector.Listens {
			r.File, r.Line = "", 0
			s.requests = append(s.requests, r)
		}
	}
	s.source = connector.New(southbound.Setup{
		Name: name, Site: p.Config.Site.ID, Options: s.Options, Tags: tags, Probe: l.Probe || s.Temporary(),
		Dir: filepath.Join(p.Config.Store.Dir, "sources", connector.Type), Log: l.Log.With("source", name),
		Describe: func(address string, meta *tag.Meta) southbound.Tag {
			return tagOf(s.mapping.Load().Request(name, address, meta))
		},
		Read: func(path string, limit int64) (text string, err error) {
			s.files[path], err = l.Overlay.Read(path, limit)
			return s.files[path], err
		},
		Declare: func(shape ddl.Shape) { s.shape = shape },
	})
	s.certificates, p.sources[name] = tlsCertificates(s.Options, "tls"), s
}

// bindDefinition completes the options of a source that a statement defines.
func (p *Plan) bindDefinition(s *sourcePlan, connector southbound.Connector) bool {
	if connector.Datasource == "" {
		s.Options.Errorf("type", "a source of the type %s carries no payloads, so a statement cannot define it; put it under sources", s.Type)
		return false
	}
	s.FillDatasource(connector.Datasource)
	for name, other := range p.sources {
		if id := s.Options.Text("client_id"); id != "" && !s.Temporary() && !other.Temporary() &&
			id == other.Options.Text("client_id") && s.Options.Text("url") == other.Options.Text("url") {
			s.Options.Errorf("", "it would have the client_id of %s, and each would throw the other out; give it its own in EXTRA", name)
		}
	}
	return true
}

func tagOf(r mapping.Request) southbound.Tag {
	return southbound.Tag{
		Address: r.Address, Member: r.Member, Datatype: r.Datatype, Length: r.Length, ByteOrder: r.ByteOrder, Every: r.Every,
		Errorf: func(string, ...any) {},
	}
}

func (l Loader) planSink(c *config.Config, name string, connector northbound.Connector) *sinkPlan {
	var common struct {
		northbound.Settings
		Rest *config.Section `yaml:",rest"`
	}
	c.Sinks[name].Options.Decode(&common)
	common.Check(common.Rest)
	p := &sinkPlan{c.Sinks[name], common.Settings, connector.New(northbound.Setup{
		Name: name, Site: c.Site.ID, Options: common.Rest, Settings: common.Settings, Log: l.Log.With("sink", name),
	}), tlsCertificates(c.Sinks[name].Options, "tls")}
	if _, ok := p.sink.(timeKeeper); ok {
		p.fitTimeKeeper()
	}
	return p
}

// Source returns one of the plan's sources, or nil.
func (p *Plan) Source(name string) southbound.Source {
	if s := p.sources[name]; s != nil {
		return s.source
	}
	return nil
}

// Sink returns one of the plan's sinks, or nil.
func (p *Plan) Sink(name string) northbound.Sink {
	if s := p.sinks[name]; s != nil {
		return s.sink
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
