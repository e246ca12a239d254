package e2e

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func TestProfilesOutlastAFailedStart(t *testing.T) {
	t.Parallel()
	g := newGateway(t, mqttSource(startMosquitto(t)))
	g.Process = testenv.Start(t, gatewayCommand(g.dir, "run", "--config", "gateway.yaml", "--profile", "out"))
	g.WaitFor("msg=listening for=web")
	g.stop()

	contains(t, g.fails(1, "run", "--config", "gateway.yaml", "--profile", "gateway.yaml"), "--profile: ", "not a directory")
	if _, _, status := g.try("run", "--config", "missing.yaml", "--profile", "out"); status == 0 {
		t.Fatal("it ran without a configuration")
	}
	for name, sample := range map[string]string{"cpu.pprof": "nanoseconds", "heap.pprof": "inuse_space"} {
		packed, err := os.ReadFile(filepath.Join(g.dir, "out", name))
		check(t, err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		check(t, err)
		profile, err := io.ReadAll(reader)
		check(t, err)
		if !bytes.Contains(profile, []byte(sample)) {
			t.Errorf("%s has no samples of %s", name, sample)
		}
	}
}
