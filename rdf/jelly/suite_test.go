package jelly

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/formattest"
	"github.com/taglift/taglift/rdf/nquads"
)

// files are those of one case of the suite, by name.
type files map[string][]byte

// eachCase runs the RDF 1.1 cases that a manifest lists, and wants that many.
func eachCase(t *testing.T, direction string, want int, test func(t *testing.T, positive bool, f files)) {
	archive, err := os.ReadFile(testenv.Shared(t, "rdf/jelly/jelly-conformance.tar.gz"))
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	must(t, err)
	folders := map[string]files{}
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		folder, name := path.Split(header.Name)
		if _, folder, ok := strings.Cut(folder, direction+"/"); ok {
			if folder = path.Clean(folder); folders[folder] == nil {
				folders[folder] = files{}
			}
			folders[folder][name], err = io.ReadAll(r)
			must(t, err)
		}
	}
	ran := 0
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if strings.HasSuffix(path.Dir(name), "_rdf_1_1") && bytes.Contains(folders["."]["manifest.ttl"], []byte("<"+name+"> a")) {
			ran++
			t.Run(name, func(t *testing.T) { test(t, strings.Contains(name, "/pos_"), folders[name]) })
		}
	}
	if ran != want {
		t.Errorf("%d cases ran, want %d", ran, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// frames returns the statements of the files whose names have a start.
func (f files) frames(t *testing.T, start string) (frames [][]rdf.Quad) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if strings.HasPrefix(name, start) {
			frames = append(frames, formattest.Read(t, nquads.NewReader(bytes.NewReader(f[name]), rdf.Options{}))...)
		}
	}
	return frames
}

func readFrames(stream []byte) ([][]rdf.Quad, error) {
	return formattest.Drain(NewReader(bytes.NewReader(stream), rdf.Options{Version: rdf.Version11Messages}))
}

// wantFrames also holds the statements to their order.
func wantFrames(t *testing.T, stream []byte, want [][]rdf.Quad) {
	t.Helper()
	got, err := readFrames(stream)
	must(t, err)
	formattest.WantSame(t, got, want)
	formattest.WantSame(t, slices.Collect(slices.Chunk(slices.Concat(got...), 1)), slices.Collect(slices.Chunk(slices.Concat(want...), 1)))
}

func TestSuiteFromJelly(t *testing.T) {
	eachCase(t, "from_jelly", 51, func(t *testing.T, positive bool, f files) {
		if !positive {
			_, err := readFrames(f["in.jelly"])
			formattest.WantError(t, err, "")
			return
		}
		want := f.frames(t, "out_")
		wantFrames(t, f["in.jelly"], want)
		// A stream that is not one of messages has one pool of blank nodes.
		if whole := formattest.Read(t, NewReader(bytes.NewReader(f["in.jelly"]), rdf.Options{})); len(whole) == 1 {
			formattest.WantSame(t, whole, [][]rdf.Quad{slices.Concat(want...)})
		}
	})
}

// streamOf returns the options in a stream's first frame, right or wrong.
func streamOf(stream []byte) Stream {
	d := newDecoder(bytes.NewReader(stream), rdf.Options{})
	_, _ = d.Next()
	return d.Stream
}

func TestSuiteToJelly(t *testing.T) {
	eachCase(t, "to_jelly", 33, func(t *testing.T, positive bool, f files) {
		var out bytes.Buffer
		stream := streamOf(f["stream_options.jelly"])
		w := stream.NewWriter(&out, rdf.Options{Version: rdf.Version11Messages})
		var err error
		for _, frame := range f.frames(t, "in_") {
			err = errors.Join(err, w.WriteMessage(frame))
		}
		if err = errors.Join(err, w.Close()); (err == nil) != positive {
			t.Fatalf("got %v", err)
		} else if !positive {
			return
		}
		want, err := readFrames(f["out.jelly"])
		must(t, err)
		if wantFrames(t, out.Bytes(), want); streamOf(out.Bytes()) != stream {
			t.Errorf("the options are %+v, want %+v", streamOf(out.Bytes()), stream)
		}
	})
}
