package importer

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// tiaTag is a tag as TIA Portal's tag table exports it, or as Openness does.
type tiaTag struct {
	Name    string `xml:",chardata"`
	Type    string `xml:"type,attr"`
	Address string `xml:"addr,attr"`
	Remark  string `xml:"remark,attr"`

	Openness *struct {
		Name, DataTypeName, LogicalAddress string
	} `xml:"AttributeList"`
	Comments []string `xml:"ObjectList>MultilingualText>ObjectList>MultilingualTextItem>AttributeList>Text"`
}

func (j *job) readTIA(text string) error {
	d := xml.NewDecoder(strings.NewReader(text))
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for depth := 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.EndElement:
			depth--
		case xml.StartElement:
			line, _ := d.InputPos()
			switch element.Name.Local {
			case "Tag", "SW.Tags.PlcTag":
				var t tiaTag
				err = d.DecodeElement(&t, &element)
				t.fill(j.add(line))
			case "Constant", "SW.Tags.PlcUserConstant":
				j.add(line).drop(Skipped, "it is a constant")
				err = d.Skip()
			default:
				depth++
			}
		}
		switch {
		case err != nil:
			return err
		case depth > maxDepth:
			return errTooDeep
		case len(j.records) > maxRows:
			return errTooManyRows
		}
	}
	if len(j.records) == 0 {
		return errors.New("this XML has no tags of TIA Portal")
	}
	return nil
}

func (t tiaTag) fill(r *record) {
	if o := t.Openness; o != nil {
		t.Name, t.Type, t.Address = o.Name, o.DataTypeName, o.LogicalAddress
	}
	for _, comment := range t.Comments {
		if t.Remark == "" {
			t.Remark = comment
		}
	}
	r.cell[colName], r.cell[colDatatype], r.cell[colAddress], r.cell[colLabel] = strings.TrimSpace(t.Name), t.Type, t.Address, t.Remark
	if r.cell[colName] == "" {
		r.drop(Skipped, "it has no name")
	}
}
