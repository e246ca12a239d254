package opcua

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
)

// maxIdentifier is the protocol's bound on a node's identifier, in bytes.
const maxIdentifier = 4096

// address is a node as a user names it.
type address struct {
	uri string // of the namespace; if "", the index in id counts
	id  *ua.NodeID
}

func parseAddress(text string) (address, error) {
	a, err := splitAddress(text)
	if err != nil {
		return address{}, fmt.Errorf("%.200q is not a node ID such as nsu=urn:plant;s=Oven.Temp: %w", text, err)
	}
	return a, nil
}

func splitAddress(text string) (a address, err error) {
	var index uint64
	namespace, identifier, _ := strings.Cut(text, ";")
	if uri, ok := strings.CutPrefix(namespace, "nsu="); ok {
		if a.uri = uri; uri == "" {
			return a, errors.New("the namespace URI is empty")
		}
	} else if number, ok := strings.CutPrefix(namespace, "ns="); ok {
		if index, err = strconv.ParseUint(number, 10, 16); err != nil {
			return a, errors.New("a namespace index is a number from 0 to 65535")
		}
	} else {
		identifier = text
	}
	a.id, err = parseIdentifier(uint16(index), identifier)
	return a, err
}

func parseIdentifier(index uint16, text string) (*ua.NodeID, error) {
	kind, value, _ := strings.Cut(text, "=")
	switch {
	case !slices.Contains([]string{"i", "s", "g", "b"}, kind):
		return nil, errors.New("the identifier must begin with s=, i=, g= or b=")
	case value == "" || len(value) > maxIdentifier:
		return nil, fmt.Errorf("the identifier must have from 1 to %d bytes", maxIdentifier)
	case kind == "i":
		n, err := strconv.ParseUint(value, 10, 32)
		if err != nil {
			return nil, errors.New("i= takes a number from 0 to 4294967295")
		}
		return ua.NewNumericNodeID(index, uint32(n)), nil
	case kind == "g":
		if value = strings.Trim(value, "{}"); ua.NewGUID(value) == nil {
			return nil, errors.New("g= takes a GUID")
		}
		return ua.NewGUIDNodeID(index, value), nil
	case kind == "b":
		b, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			return nil, errors.New("b= takes base64")
		}
		return ua.NewByteStringNodeID(index, b), nil
	}
	return ua.NewStringNodeID(index, value), nil
}

// resolve returns the node's ID on a server that has the given namespaces.
func (a address) resolve(namespaces []string) (*ua.NodeID, error) {
	if a.uri == "" {
		if int(a.id.Namespace()) >= len(namespaces) {
			return nil, fmt.Errorf("the server has no namespace %d", a.id.Namespace())
		}
		return a.id, nil
	}
	index := slices.Index(namespaces, a.uri)
	if plain, err := url.PathUnescape(a.uri); index < 0 && err == nil {
		index = slices.Index(namespaces, plain)
	}
	if index < 0 {
		return nil, fmt.Errorf("the server has no namespace %s", a.uri)
	}
	return client.InNamespace(a.id, uint16(index)), nil
}

// addressOf spells a node by its namespace's URI, where that is unambiguous.
func addressOf(node *ua.NodeID, namespaces []string) string {
	index := int(node.Namespace())
	if index == 0 || index >= len(namespaces) || namespaces[index] == "" || slices.Index(namespaces, namespaces[index]) != index {
		return node.String()
	}
	uri := namespaces[index]
	if strings.Contains(uri, ";") {
		uri = strings.NewReplacer("%", "%25", ";", "%3B").Replace(uri)
	}
	return "nsu=" + uri + ";" + client.InNamespace(node, 0).String()
}

// folder is a place to browse from: a node, and a path of browse names below it.
type folder struct {
	text string
	from address
	path []string
}

// parseFolder reads a node ID, or a path from the Objects folder.
func parseFolder(text string) (folder, error) {
	if kind, _, found := strings.Cut(text, "="); found && slices.Contains([]string{"nsu", "ns", "i", "s", "g", "b"}, kind) {
		from, err := parseAddress(text)
		return folder{text: text, from: from}, err
	}
	path := strings.FieldsFunc(text, func(r rune) bool { return r == '/' })
	if len(path) > 0 && path[0] == "Objects" {
		path = path[1:]
	}
	return folder{text: text, from: address{id: objectsFolder()}, path: path}, nil
}
