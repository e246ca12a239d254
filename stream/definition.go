// Package stream derives readings from the readings of other streams: it selects
// and checks them, and then routes them, sums them up over windows, calculates
// tags from them or looks for a pattern in them. It also queries and validates
// whole messages as RDF.
//
// An Engine is deterministic in the messages and ticks that it is given, and
// never reads a clock, so a backlog or a replay gives the same results as live
// data. The pipeline feeds it, and lifts and stores what it yields.
package stream

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/check"
	"github.com/taglift/taglift/stream/internal/correlate"
	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/stream/internal/graphs"
	"github.com/taglift/taglift/stream/internal/window"
)

// Options is a stream's part of the configuration file; see config.Section.
type Options interface {
	Decode(into any)
	Has(key string) bool
	Errorf(key, format string, args ...any)
}

// Definition is what a derived stream computes. It never changes.
type Definition struct {
	settings
	window     *window.Spec
	calculated []correlate.Calculated
	inputs     []input
	grouping   grouping
	lateness   time.Duration
	uses       []Use
	formulas   map[string]*formula.Formula // over tags, by their keys
	// graph is set if it computes with RDF, and program once that is compiled.
	graph   *graphs.Spec
	program *graphs.Program
}

// settings are a stream's keys, as they are written.
type settings struct {
	filter
	Checks []checkSettings `yaml:"checks"`

	// A stream has at most one of these four.
	Route     []route                `yaml:"route"`
	Window    *window.Settings       `yaml:"window"`
	Calculate map[string]Calculation `yaml:"calculate"`
	Pattern   *correlate.Pattern     `yaml:"pattern"`

	Aggregate []string          `yaml:"aggregate"`
	Rollover  float64           `yaml:"rollover"`
	Inputs    map[string]string `yaml:"inputs"`
	GroupBy   []string          `yaml:"group_by"`
	Time      string            `yaml:"time"`
	Lateness  *time.Duration    `yaml:"lateness"`

	graphs.Settings
}

type checkSettings struct {
	selector
	check.Rule
}

type route struct {
	filter
	To string `yaml:"to"`
}

// Calculation is a calculated tag. In the file, the expression may stand alone.
type Calculation struct {
	Expr     string `yaml:"expr"`
	Unit     string `yaml:"unit"`
	Property string `yaml:"property"`
	Label    string `yaml:"label"`
}

// UnmarshalText takes the expression.
func (c *Calculation) UnmarshalText(text []byte) error {
	c.Expr = string(text)
	return nil
}

// Calculations returns the calculated tags by name. The map must not be changed.
func (d *Definition) Calculations() map[string]Calculation { return d.Calculate }

// Use is a place where a definition asks for tags.
type Use struct {
	// Key is where, such as "calculate.power" or "pattern.steps.0".
	Key string
	// Name is what an expression there calls the tag, or the entry of select.tags.
	Name    string
	matches func(*message.Tag) bool
}

// Uses returns the tags that the expressions and select.tags ask for.
func (d *Definition) Uses() []Use { return d.uses }

// Names returns the tags that an expression of a calculation or a pattern reads.
func Names(expression string) ([]string, error) {
	f, err := formula.Compile(expression, nil)
	if err != nil {
		return nil, err
	}
	return f.Names, nil
}

// Hash is the same for two definitions only if they give the same results from
// the same Material.
func (d *Definition) Hash() string {
	text, _ := json.Marshal(d.settings) // They hold nothing that JSON cannot.
	return hashOf(string(text))
}

// stateHash is the same for two definitions if one can go on from the other's
// open windows, inputs and partial matches.
func (d *Definition) stateHash() string {
	formulas := map[string]string{}
	for name, c := range d.Calculate {
		formulas[name] = c.Expr
	}
	var graph any
	if d.program != nil {
		graph = d.program.State()
	}
	return hashOf(map[string]any{
		"window": d.window, "ordered": d.window != nil && d.window.IsOrdered(d.functions()), "calculate": formulas, "pattern": d.Pattern,
		"inputs": d.Inputs, "group_by": d.grouping, "time": d.Time, "lateness": d.lateness, "graph": graph,
	})
}

// hashOf leaves zero values out, so that a key which a later release adds does
// not change the hash of the definitions that lack it.
func hashOf(v any) string {
	text, _ := json.Marshal(v)
	var tree any
	_ = json.Unmarshal(text, &tree)
	text, _ = json.Marshal(withoutZeros(tree))
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

func withoutZeros(tree any) any {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			withoutZeros(item)
		}
	case map[string]any:
		for key, value := range tree {
			switch withoutZeros(value) {
			case nil, false, "", 0.0:
				delete(tree, key)
			}
		}
	}
	return tree
}
