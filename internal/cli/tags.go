package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/mapping/importer"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

type tagsCommand struct {
	Import importCommand `cmd:"" help:"Print a tags.csv made from a tag list or a register map."`
}

// importCommand has a flag for each of the importer's topics, of the same name.
type importCommand struct {
	configFlag
	File   string `arg:"" help:"A CSV, xlsx, Ignition JSON or TIA Portal XML file."`
	Source string `required:"" placeholder:"NAME" help:"The source that the tags belong to."`
	Diff   string `placeholder:"FILE" help:"Print how the tags differ from this tag table, instead of a table."`

	Equipment string `group:"Meaning" placeholder:"FILE" help:"Write repeated equipment to this new YAML file as types, and print a row for each instance."`
	Suggest   bool   `group:"Meaning" help:"Suggest units and properties. Each ends in ? and has no effect until you remove that."`

	Sheet  string            `group:"The file" placeholder:"NAME" help:"The sheet of a workbook."`
	Column map[string]string `group:"The file" mapsep:"," placeholder:"ROLE=COLUMN" help:"Read a column, given by heading, number or letter, as address, name, datatype, unit, scale or another role."`
	Type   map[string]string `group:"The file" mapsep:"," placeholder:"TYPE=DATATYPE" help:"What a type means, as in int=int16, blank=uint16 or bcd=skip."`
	Unit   map[string]string `group:"The file" mapsep:"," placeholder:"TEXT=UNIT" help:"What an unknown unit means, as in C=degC."`
	Scale  string            `group:"The file" placeholder:"HOW" help:"What the scale column does: multiply, divide or exponent."`

	Base      string            `group:"Modbus" placeholder:"N" help:"The file's number for the first register: 0, 1, 40001 or 40000."`
	Radix     string            `group:"Modbus" placeholder:"N" help:"Of addresses without 0x: 10 or 16."`
	Table     string            `group:"Modbus" help:"Of rows that name none: hr, ir, co or di."`
	ByteOrder string            `group:"Modbus" placeholder:"ORDER" help:"Of values of several registers: ABCD, CDAB, BADC or DCBA."`
	Pairs     string            `group:"Modbus" placeholder:"HOW" help:"Rows such as Power H and Power L: join or separate."`
	Length    string            `group:"Modbus" placeholder:"UNIT" help:"What lengths count: registers or bytes."`
	Device    map[string]string `group:"Modbus" mapsep:"," placeholder:"NAME=UNIT" help:"A device's unit number, or skip."`
	Offset    map[string]string `group:"Modbus" mapsep:"," placeholder:"ADDRESS=N" help:"What to add after scaling, by the file's address; others=0 answers for the rest."`

	Browse bool   `group:"OPC UA" help:"Find each name on the source's server. This needs the configuration."`
	From   string `group:"OPC UA" placeholder:"FOLDER" help:"Browse only this node or path."`
	Node   string `group:"OPC UA" placeholder:"PATTERN" help:"Make node IDs without a server, as in 'ns=2;s=Channel1.Device1.{name}'."`
}

func (c *importCommand) Run(e *env) error {
	options := importer.Options{Source: c.Source, Answers: c.answers(), Suggest: c.Suggest}
	if c.Equipment != "" && c.Diff != "" {
		return usageError("--equipment and --diff do not go together")
	}
	if c.Browse {
		options.Browse = func() ([]tag.Reading, error) { return c.browse(e) }
	} else if c.From != "" {
		return usageError("--from needs --browse")
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	result, err := importer.Import(file, options)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	stderr := bufio.NewWriter(e.stderr)
	c.printColumns(stderr, result.Columns)
	if len(result.Questions) > 0 {
		c.printQuestions(stderr, result.Questions)
		return errors.Join(errSaid, stderr.Flush())
	}
	table := result.Table()
	offers := table.Offers(c.Source, nil)
	counts := c.printEntries(stderr, result, offers)
	switch err := stderr.Flush(); {
	case err != nil:
		return err
	case counts[importer.Taken] == 0 && c.Node != "none":
		return errors.New("no row became a tag")
	case c.Diff != "":
		return c.printDiff(e, result)
	case c.Equipment != "":
		if err := c.writeEquipment(e, table, offers); err != nil {
			return err
		}
	}
	_, err = io.WriteString(e.stdout, table.String())
	return err
}

func (c *importCommand) answers() map[string]string {
	answers := map[string]string{
		"sheet": c.Sheet, "scale": c.Scale, "base": c.Base, "radix": c.Radix, "table": c.Table,
		"byte-order": c.ByteOrder, "pairs": c.Pairs, "length": c.Length, "node": c.Node,
	}
	for topic, subjects := range map[string]map[string]string{"column": c.Column, "type": c.Type, "unit": c.Unit, "device": c.Device, "offset": c.Offset} {
		for subject, answer := range subjects {
			answers[topic+"."+subject] = answer
		}
	}
	return answers
}

func (c *importCommand) browse(e *env) (nodes []tag.Reading, err error) {
	source, err := c.probe(e, c.Source)
	if err != nil {
		return nil, err
	}
	browser, ok := source.(southbound.Browser)
	if !ok {
		return nil, usageError(fmt.Sprintf("--browse needs an OPC UA source, and %q is none", c.Source))
	}
	if err := browser.Browse(e.ctx, c.From, func(f southbound.Found) { nodes = append(nodes, f.Reading) }); err != nil {
		fmt.Fprint(e.stderr, &trial{name: "source " + c.Source, err: err})
		return nil, errSaid
	}
	return nodes, nil
}

func (c *importCommand) printColumns(w io.Writer, columns []importer.Column) {
	var used, unused []string
	for _, column := range columns {
		if heading := plain(cmp.Or(column.Heading, fmt.Sprint(column.Number))); column.Role != "" {
			used = append(used, column.Role+"="+heading)
		} else if column.Heading != "" {
			unused = append(unused, heading)
		}
	}
	if used != nil {
		fmt.Fprintln(w, "Columns read:", strings.Join(used, ", "))
	}
	if unused != nil {
		fmt.Fprintf(w, "Columns not read: %s; --column assigns one.\n", strings.Join(unused, ", "))
	}
}

func (c *importCommand) printQuestions(w io.Writer, questions []importer.Question) {
	for _, q := range questions {
		topic, subject, hasSubject := strings.Cut(q.ID, ".")
		var flags []string
		if topic == "node" {
			flags = append(flags, "--browse")
		}
		for _, choice := range q.Choices {
			if hasSubject {
				choice = subject + "=" + choice
			}
			flags = append(flags, "--"+topic+" "+plain(shellWord(choice)))
		}
		fmt.Fprintf(w, "%s:%d: %s\n    %s\n", c.File, max(q.Line, 1), plain(q.Text), strings.Join(flags, " | "))
	}
	fmt.Fprintf(w, "Nothing is imported until the flags answer %s.\n", count(len(questions), "question"))
}

// shellWord quotes text that a shell would take apart.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " ;{}()[]<>|&$*?#~!`\"'\\") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (c *importCommand) printEntries(w io.Writer, result *importer.Result, offers []*mapping.Offer) map[importer.Status]int {
	counts := map[importer.Status]int{}
	for _, entry := range result.Entries {
		counts[entry.Status]++
		fmt.Fprintf(w, "%s:%d: %s", c.File, entry.Line, entry.Status)
		if entry.Name != "" && entry.Address != "" {
			entry.Name += " at "
		}
		for _, part := range []string{entry.Name + entry.Address, strings.Join(entry.Reasons, "; ")} {
			if part != "" {
				fmt.Fprint(w, ": ", plain(part))
			}
		}
		fmt.Fprintln(w)
	}
	c.printOffers(w, offers)
	fmt.Fprintf(w, "%s: %d taken, %d duplicate, %d unmatched, %d skipped.\n", count(len(result.Entries), "row"),
		counts[importer.Taken], counts[importer.Duplicate], counts[importer.Unmatched], counts[importer.Skipped])
	return counts
}

func (c *importCommand) printDiff(e *env, result *importer.Result) error {
	text, err := textfile.Read(c.Diff, importer.MaxFileSize)
	var table *mapping.Table
	if err == nil {
		table, err = mapping.ParseTable(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Diff, err)
	}
	loaded, err := c.loadEquipment(table, text)
	if err != nil {
		return err
	}
	changes := result.Merge(table, importer.Merging{Mapping: loaded})
	if len(changes) == 0 {
		fmt.Fprintln(e.stderr, "Nothing would change.")
		return nil
	}
	t := newTable(e.stdout, "CHANGE", "NAME", "ADDRESS", "COLUMN", "OLD", "NEW")
	for _, change := range changes {
		t.row(change.Kind, change.Name, change.Address, change.Column, change.Old, change.New)
	}
	return t.flush()
}
