package mqtt

import (
	"errors"
	"strings"
)

const sharePrefix = "$share/"

// CheckTopic says why a message cannot be published to a topic, if it cannot.
func CheckTopic(topic string) error {
	if strings.ContainsAny(topic, "+#") {
		return errors.New("a topic cannot hold + or #")
	}
	return checkLevels(topic)
}

// CheckFilter says why a topic filter, which may be shared, is not valid.
func CheckFilter(filter string) error {
	if rest, ok := strings.CutPrefix(filter, sharePrefix); ok {
		if group, rest, _ := strings.Cut(rest, "/"); group == "" || rest == "" || strings.ContainsAny(group, "+#") {
			return errors.New("a shared subscription has the form $share/GROUP/FILTER")
		}
	}
	return checkLevels(filter)
}

func checkLevels(filter string) error {
	if filter == "" {
		return errors.New("a topic cannot be empty")
	}
	if !validText(filter) {
		return errors.New("a topic " + textRule)
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if len(level) > 1 && strings.ContainsAny(level, "+#") {
			return errors.New("+ and # must stand alone between slashes")
		}
		if level == "#" && i < len(levels)-1 {
			return errors.New("# must come last")
		}
	}
	return nil
}

// Unshared returns a filter without its "$share/GROUP/", if it has one.
func Unshared(filter string) string {
	if rest, ok := strings.CutPrefix(filter, sharePrefix); ok {
		_, filter, _ = strings.Cut(rest, "/")
	}
	return filter
}

// Match reports whether a valid filter covers a topic.
func Match(filter, topic string) bool {
	filter = Unshared(filter)
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(filter, "$") {
		return false
	}
	for {
		want, restOfFilter, filterGoesOn := strings.Cut(filter, "/")
		level, restOfTopic, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case want == "#":
			return true
		case want != "+" && want != level:
			return false
		case !filterGoesOn || !topicGoesOn:
			return filterGoesOn == topicGoesOn || restOfFilter == "#"
		}
		filter, topic = restOfFilter, restOfTopic
	}
}
