package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping/internal/unit"
	"github.com/taglift/taglift/mapping/internal/value"
)

// Question is something that a file leaves open.
type Question struct {
	// ID is a topic such as "base", or a topic and a subject such as "type.int".
	ID   string `json:"id"`
	Line int    `json:"line"` // where it first comes up; 0 if it is about the whole file
	Text string `json:"text"`
	// Choices are the answers, or examples where the answer is free.
	Choices []string `json:"choices"`
}

// choices has the topics whose answers are from a list.
var choices = map[string][]string{
	"base":       {"0", "1", "40001", "40000"},
	"radix":      {"10", "16"},
	"table":      {"hr", "ir", "co", "di"},
	"scale":      {"multiply", "divide", "exponent"},
	"byte-order": {"ABCD", "CDAB", "BADC", "DCBA"},
	"pairs":      {"join", "separate"},
	"length":     {"registers", "bytes"},
}

const skipAnswer = "skip"

// ask returns the answer to a question, or notes the question and returns "".
// r may be nil.
func (j *job) ask(r *record, id, text string, examples ...string) string {
	answer := j.Answers[id]
	if answer == "" && !j.asked[id] {
		q := Question{ID: id, Text: text, Choices: slices.Concat(choices[id], examples)}
		if r != nil {
			q.Line = r.line
		}
		j.questions, j.asked[id] = append(j.questions, q), true
	}
	return answer
}

// checkAnswers replaces the answers with a copy in their plain spelling.
func (j *job) checkAnswers() error {
	var errs []error
	plain := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(j.Answers)) {
		topic, subject, _ := strings.Cut(id, ".")
		answer, err := checkAnswer(topic, subject, j.Answers[id])
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", strings.TrimSpace(topic+" "+subject), err))
		}
		if topic == "type" {
			id = "type." + fold(subject)
		}
		plain[id] = answer
	}
	if j.Answers = plain; j.Browse != nil && plain["node"] != "" {
		errs = append(errs, errors.New("node: it has no use together with a browse"))
	}
	return errors.Join(errs...)
}

func checkAnswer(topic, subject, answer string) (_ string, err error) {
	switch list := choices[topic]; {
	case answer == "", topic == "sheet":
	case list != nil:
		if i := slices.IndexFunc(list, func(c string) bool { return strings.EqualFold(c, answer) }); i >= 0 {
			return list[i], nil
		}
		err = fmt.Errorf("%q is not one of %s", answer, strings.Join(list, ", "))
	case topic == "column":
		if !slices.Contains(roleNames, subject) {
			err = fmt.Errorf("there is no such role%s", suggest.Hint(subject, roleNames))
		}
	case (topic == "type" || topic == "device") && answer == skipAnswer:
	case topic == "type":
		return value.ParseDatatype(answer)
	case topic == "device":
		if _, bad := strconv.ParseUint(answer, 10, 8); bad != nil {
			err = fmt.Errorf("%q is not a unit from 0 to 255, or skip", answer)
		}
	case topic == "offset":
		_, err = value.ParseNumber(answer)
	case topic == "unit":
		_, err = unit.Lookup(answer)
	case topic == "node":
		if answer != "none" && (!nodeID.MatchString(answer) || !strings.Contains(answer, "{name}") && !strings.Contains(answer, "{quoted}")) {
			err = fmt.Errorf("%q is not a node ID with {name} or {quoted} in it, such as ns=2;s={name}", answer)
		}
	default:
		err = errors.New("there is no such question")
	}
	return answer, err
}
