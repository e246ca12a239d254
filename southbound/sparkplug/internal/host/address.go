package host

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
)

// Namespace is the first level of every Sparkplug B topic.
const Namespace = "spBv1.0"

// maxID is the length in bytes of the longest ID of a group, node or device.
const maxID = 256

// CheckID says why id cannot name a group, node, device or host, or returns nil.
func CheckID(id string) error {
	switch {
	case id == "":
		return errors.New("an ID cannot be empty")
	case len(id) > maxID:
		return fmt.Errorf("an ID cannot be longer than %d bytes", maxID)
	case strings.ContainsAny(id, "+/#\x00") || !utf8.ValidString(id):
		return fmt.Errorf("the ID %q must be text without +, / or #", id)
	}
	return nil
}

// CheckAddress says why an address cannot be that of a tag, or returns nil.
func CheckAddress(address string) error {
	path, metric, ok := strings.Cut(address, "#")
	ids := strings.Split(path, "/")
	if !ok || len(ids) < 2 || len(ids) > 3 {
		return errors.New("it must be group/node#metric or group/node/device#metric")
	}
	if ids[0] == Namespace {
		return errors.New("it must start with the group, and not be a topic")
	}
	for _, id := range ids {
		if err := CheckID(id); err != nil {
			return err
		}
	}
	if isHousekeeping(metric, len(ids) == 3) {
		return fmt.Errorf("%s belongs to the protocol, and is never read as a tag", metric)
	}
	if err := payload.CheckName(metric); err != nil {
		return fmt.Errorf("after the #: %w", err)
	}
	return nil
}

func isHousekeeping(metric string, ofDevice bool) bool {
	if ofDevice {
		return strings.HasPrefix(metric, "Device Control/")
	}
	return metric == "bdSeq" || strings.HasPrefix(metric, "Node Control/")
}

// verb is what a message does to its node or device.
type verb uint8

const (
	notForHosts verb = iota // a command, or another host's state
	birth
	data
	death
)

// topic is what a message's topic says.
type topic struct {
	verb   verb
	node   string // group/node
	device string // "" for the node itself
}

func parseTopic(name string) (topic, error) {
	levels := strings.SplitN(name, "/", 6)
	if len(levels) == 3 && levels[1] == "STATE" {
		return topic{}, nil
	}
	if len(levels) < 4 || len(levels) > 5 || levels[0] != Namespace {
		return topic{}, errors.New("the topic is not " + Namespace + "/group/type/node or " + Namespace + "/group/type/node/device")
	}
	for _, id := range levels[1:] {
		if err := CheckID(id); err != nil {
			return topic{}, fmt.Errorf("topic: %w", err)
		}
	}
	t := topic{node: levels[1] + "/" + levels[3]}
	switch levels[2] {
	case "NBIRTH", "DBIRTH":
		t.verb = birth
	case "NDATA", "DDATA":
		t.verb = data
	case "NDEATH", "DDEATH":
		t.verb = death
	case "NCMD", "DCMD":
		return topic{}, nil
	default:
		return topic{}, fmt.Errorf("topic: %s is not a Sparkplug message type", levels[2])
	}
	if len(levels) == 5 {
		t.device = levels[4]
	}
	if (levels[2][0] == 'D') != (t.device != "") {
		return topic{}, fmt.Errorf("topic: %s does not go with %d levels", levels[2], len(levels))
	}
	return t, nil
}

// rebirthTopic returns where commands for a group/node go.
func rebirthTopic(node string) string {
	return Namespace + "/" + strings.Replace(node, "/", "/NCMD/", 1)
}
