package iri

import (
	"bytes"
	"strings"
)

// Resolve returns ref resolved against base, which must be absolute. A ref
// that is absolute already is returned as it is, as RDF normalises nothing.
func Resolve(base, ref string) string {
	r := split(ref)
	if r.scheme != "" {
		return ref
	}
	b := split(base)
	switch {
	case r.authority != "":
		b.authority, r.path = r.authority, removeDots(r.path)
	case r.path == "":
		r.path = b.path
		if r.query == "" {
			r.query = b.query
		}
	case r.path[0] == '/':
		r.path = removeDots(r.path)
	case b.authority != "" && b.path == "":
		r.path = removeDots("/" + r.path)
	default:
		r.path = removeDots(b.path[:strings.LastIndexByte(b.path, '/')+1] + r.path)
	}
	return b.scheme + b.authority + r.path + r.query + r.fragment
}

// removeDots applies a path's "." and ".." segments (RFC 3986, 5.2.4).
func removeDots(path string) string {
	out := make([]byte, 0, len(path))
	for path != "" {
		rest, _ := cutBefore(path[1:], '/')
		segment := path[:1+len(rest)]
		path = path[len(segment):]
		switch segment {
		case ".", "..":
			path = strings.TrimPrefix(path, "/")
		case "/..":
			out = out[:max(0, bytes.LastIndexByte(out, '/'))]
			fallthrough
		case "/.":
			if path == "" {
				path = "/"
			}
		default:
			out = append(out, segment...)
		}
	}
	return string(out)
}
