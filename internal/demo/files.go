package demo

import (
	"bytes"
	_ "embed" // for the files below
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"text/template"

	"github.com/taglift/taglift/internal/fsutil"
)

var (
	//go:embed gateway.yaml
	configTemplate string
	//go:embed tags.csv
	table []byte
)

// addresses are where the demo listens. They are chosen once and kept, as the
// configuration that the user edits names them.
type addresses struct{ OPCUA, MQTT, Modbus, NATS, Web string }

// prepare writes those of the demo's files that are missing.
func prepare(dir string, anyPorts bool) (addresses, error) {
	at := addresses{"127.0.0.1:14840", "127.0.0.1:11883", "127.0.0.1:15020", "127.0.0.1:14222", "127.0.0.1:8080"}
	kept := filepath.Join(dir, "addresses.json")
	data, err := os.ReadFile(kept)
	isNew := errors.Is(err, fs.ErrNotExist)
	if !isNew {
		if err := errors.Join(err, json.Unmarshal(data, &at)); err != nil {
			return at, fmt.Errorf("%s: %w", kept, err)
		}
	}
	for _, addr := range []*string{&at.OPCUA, &at.MQTT, &at.Modbus, &at.NATS, &at.Web} {
		if isNew && anyPorts {
			*addr = "127.0.0.1:0"
		}
		l, err := net.Listen("tcp", *addr)
		if err != nil && isNew {
			l, err = net.Listen("tcp", "127.0.0.1:0")
		}
		if err != nil {
			return at, fmt.Errorf("%w; stop the demo that is running, or delete %s to choose other ports", err, dir)
		}
		defer l.Close()
		*addr = l.Addr().String()
	}
	data, _ = json.Marshal(at) // Strings always marshal.
	var config bytes.Buffer
	if err := template.Must(template.New("").Parse(configTemplate)).Execute(&config, at); err != nil {
		return at, err
	}
	return at, errors.Join(
		writeIfMissing(filepath.Join(dir, "gateway.yaml"), config.Bytes()),
		writeIfMissing(filepath.Join(dir, "tags.csv"), table),
		writeIfMissing(kept, data),
	)
}

func writeIfMissing(path string, content []byte) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fsutil.WriteFile(path, content, 0o644)
}
