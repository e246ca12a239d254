package mappings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// Template is a built-in template, or a file of the user's own.
type Template struct {
	Name string `json:"name"`
	// Text is not needed to choose a built-in one.
	Text string `json:"text,omitempty"`
}

// Templates is the site's template, and what an editor offers.
type Templates struct {
	Current  Template   `json:"current"`
	Builtins []Template `json:"builtins"`
	// Variables are without their "?". Terms are prefixed names.
	Variables []string          `json:"variables"`
	Prefixes  map[string]string `json:"prefixes"`
	Terms     []string          `json:"terms"`
}

// terms are those that an editor completes, by prefix.
var terms = map[string]string{
	"sosa": `Observation Sensor Platform Procedure Result Sample FeatureOfInterest ObservableProperty madeBySensor madeObservation
		hasFeatureOfInterest isFeatureOfInterestOf observedProperty observes isObservedBy resultTime phenomenonTime hasResult isResultOf
		hasSimpleResult resultQuality usedProcedure hosts isHostedBy hasSample isSampleOf`,
	"ssn": "System Property Deployment hasProperty isPropertyOf hasSubSystem implements hasDeployment",
	"saref": `Device Sensor Meter FeatureOfInterest Property Measurement Observation PropertyValue UnitOfMeasure State hasValue hasTimestamp
		isMeasuredIn hasProperty isPropertyOf measuresProperty makesMeasurement measurementMadeBy relatesToProperty isMeasurementOf
		observes madeBy hasResult hasResultTime hasPhenomenonTime isValueOfProperty consistsOf hasManufacturer hasModel`,
	"qudt":    "QuantityValue hasUnit hasQuantityKind numericValue value symbol",
	"rdf":     "type value",
	"rdfs":    "label comment seeAlso",
	"xsd":     "boolean dateTime dateTimeStamp decimal double float integer string",
	"time":    "Instant Interval hasBeginning hasEnd inXSDDateTimeStamp",
	"prov":    "wasDerivedFrom wasGeneratedBy generatedAtTime",
	"dct":     "isPartOf hasPart identifier description",
	"taglift": "name site source address member status",
}

func (s service) template(*api.Request, api.None) (out Templates, err error) {
	d := s.Workspace.Draft()
	m, _ := s.mapping(d)
	name, err := workspace.Setting[string](d, "template")
	out = Templates{Current: Template{Name: cmp.Or(name, "sosa")}, Prefixes: m.Prefixes(), Variables: append(message.Variables(), "equipment", "unbound")}
	for _, name := range mapping.BuiltinTemplates() {
		text, _ := mapping.BuiltinTemplate(name) // It has just been listed.
		if out.Builtins = append(out.Builtins, Template{name, text}); name == out.Current.Name {
			out.Current.Text = text
		}
	}
	if out.Current.Text == "" {
		out.Current.Text, _ = d.Read(name) // The draft's errors say why it cannot be read.
	}
	if table, err := d.Table(); err == nil {
		out.Variables = append(out.Variables, slices.DeleteFunc(table.Columns, func(c string) bool { return !strings.HasPrefix(c, "x_") })...)
	}
	for _, prefix := range firstKeys(terms) {
		for local := range strings.FieldsSeq(terms[prefix]) {
			out.Terms = append(out.Terms, prefix+":"+local)
		}
	}
	return out, err
}

var templateFile = regexp.MustCompile(`^[\w-][\w./-]{0,100}\.rq$`)

func (s service) putTemplate(r *api.Request, in Template) (api.None, error) {
	r.Detail = in.Name
	m, _ := s.mapping(s.Workspace.Draft())
	_, err := s.Change(r, func(d *workspace.Draft) error {
		if builtin, err := mapping.BuiltinTemplate(in.Name); err == nil && cmp.Or(in.Text, builtin) == builtin {
			return d.Set(in.Name, "template")
		}
		if !templateFile.MatchString(in.Name) {
			return errors.New("a template of your own needs a file name such as plant.rq")
		}
		if _, problems := m.TryTemplate(in.Text); problems != nil {
			return refusal(problems)
		}
		if err := checkOverwrite(d, m, in.Name); err != nil {
			return err
		}
		return cmp.Or(d.Write(in.Name, in.Text), d.Set(in.Name, "template"))
	})
	return api.None{}, err
}

// checkOverwrite spares a file that is there for another purpose, such as a stream's query.
func checkOverwrite(d *workspace.Draft, m *mapping.Mapping, name string) error {
	old, err := d.Read(name)
	if current, _ := workspace.Setting[string](d, "template"); current == name || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	streams, _ := d.Get("streams")
	if _, problems := m.TryTemplate(old); problems != nil || strings.Contains(fmt.Sprint(streams), name) {
		return api.Errorf(http.StatusConflict, "there is a file %s already, and it is no template; choose another name", name)
	}
	return nil
}
