package pipe

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// site stands for the site in keys, and in the IDs of messages.
const site = "pipe"

// configure has build read an endpoint's options, and returns what is wrong with them.
func configure(e Endpoint, build func(*config.Section)) error {
	text, err := json.Marshal(e.options) // JSON is YAML.
	if err != nil {
		return err
	}
	var report config.Report
	if section := config.Parse("options", string(text), &report); section != nil {
		build(section)
	}
	if err := report.Err(); err != nil {
		return errors.New(regexp.MustCompile(`(?m)^options:\d+`).ReplaceAllLiteralString(err.Error(), e.Name))
	}
	return nil
}

// unknown is the error for an endpoint that no connector serves.
func unknown(e Endpoint, role string, types []string) error {
	return fmt.Errorf("%s: this gateway has no %s of the type %s%s", e.Name, role, e.Type, suggest.Hint(e.Type, types))
}

func (p *Pipe) newInput(e Endpoint) (*input, error) {
	var connector southbound.Connector
	var types []string
	for _, c := range p.Connectors.Sources { // The last of a type counts.
		if types = append(types, c.Type); c.Type == e.Type {
			connector = c
		}
	}
	if connector.New == nil {
		return nil, unknown(e, "source", types)
	}
	in := &input{pipe: p, name: e.Name, local: e.Type == "file" || e.Type == "stdin"}
	log := p.Log.With("input", e.Name)
	return in, configure(e, func(section *config.Section) {
		in.supervisor = southbound.NewSupervisor(connector.New(southbound.Setup{
			Name: strings.ToLower(rand.Text()[:10]), Site: site, Options: section, Log: log,
			Describe: func(address string, _ *tag.Meta) southbound.Tag { return southbound.Tag{Address: address} },
		}), in, noTime, log)
	})
}

func (p *Pipe) newOutput(e Endpoint, feed northbound.Feed) (*output, error) {
	var connector northbound.Connector
	var types []string
	for _, c := range p.Connectors.Sinks {
		if types = append(types, c.Type); c.Type == e.Type {
			connector = c
		}
	}
	if connector.New == nil {
		return nil, unknown(e, "sink", types)
	}
	out := &output{name: e.Name, local: e.Type == "file" || e.Type == "stdout"}
	log := p.Log.With("output", e.Name)
	return out, configure(e, func(section *config.Section) {
		var common struct {
			northbound.Settings
			Rest *config.Section `yaml:",rest"`
		}
		section.Decode(&common)
		common.Check(common.Rest)
		sink := connector.New(northbound.Setup{Name: strings.ToLower(rand.Text()[:10]), Site: site, Options: common.Rest, Settings: common.Settings, Log: log})
		out.Forwarder = northbound.NewForwarder(sink, common.Settings, []northbound.Feed{feed}, log)
	})
}
