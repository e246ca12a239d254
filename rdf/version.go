package rdf

import (
	"fmt"
	"mime"
	"strings"
)

// Version is the label of a VERSION directive or of a media type's version
// parameter. The zero Version is a plain document that announces nothing and
// may use all of RDF 1.2.
type Version string

// The versions. 1.2-basic adds base directions to 1.1, and 1.2 adds triple
// terms to that. Those that end in "-messages" label an RDF Message Log.
const (
	Version11              Version = "1.1"
	Version12Basic         Version = "1.2-basic"
	Version12              Version = "1.2"
	Version11Messages      Version = "1.1-messages"
	Version12BasicMessages Version = "1.2-basic-messages"
	Version12Messages      Version = "1.2-messages"
)

// ParseVersion returns the Version with the given label, which may be empty.
func ParseVersion(label string) (Version, error) {
	switch v := Version(label); v {
	case "", Version11, Version12Basic, Version12, Version11Messages, Version12BasicMessages, Version12Messages:
		return v, nil
	}
	return "", fmt.Errorf("unknown RDF version %.40q: use 1.1, 1.2-basic or 1.2, followed by -messages for a log", label)
}

// IsLog reports whether v labels an RDF Message Log.
func (v Version) IsLog() bool { return strings.HasSuffix(string(v), "-messages") }

// ParseMediaType splits the value of a Content-Type header into its media
// type, in lower case, and its version. Other parameters are ignored.
func ParseMediaType(contentType string) (mediaType string, v Version, err error) {
	mediaType, params, err := mime.ParseMediaType(contentType)
	if err == nil {
		v, err = ParseVersion(params["version"])
	}
	if err != nil {
		return "", "", fmt.Errorf("media type %.200q: %w", contentType, err)
	}
	return mediaType, v, nil
}

// FormatMediaType returns the value of a Content-Type header, such as
// "application/trig; version=1.2-messages".
func FormatMediaType(mediaType string, v Version) string {
	if v == "" {
		return mediaType
	}
	return mime.FormatMediaType(mediaType, map[string]string{"version": string(v)})
}
