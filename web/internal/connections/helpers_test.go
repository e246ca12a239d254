package connections_test

import (
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/connections"
	"github.com/taglift/taglift/web/internal/webtest"
)

type keys = map[string]any

// start runs a gateway that has no source.
func start(t *testing.T) *webtest.Rig {
	t.Helper()
	return webtest.Start(t, map[string]string{"gateway.yaml": webtest.Head + "sources: {}\n"})
}

// serve runs a part of the demo plant, at a free address unless one is given.
func serve(t *testing.T, run func(addr string) (func(), error), at ...string) string {
	t.Helper()
	addr := append(at, testenv.FreeAddr(t))[0]
	stop, err := run(addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return addr
}

// add puts a source or sink, such as "sources/press", in the draft.
func add(rig *webtest.Rig, what string, settings keys) {
	rig.Call("POST", "/connections/"+what, keys{"settings": settings}, nil)
}

// try tests unsaved settings, and wants the steps to end in the given states.
func try(t *testing.T, rig *webtest.Rig, what string, settings keys, states string) (trial connections.Trial) {
	t.Helper()
	rig.Call("POST", "/connections/"+what+"/test", keys{"settings": settings}, &trial)
	var got []string
	for _, step := range trial.Steps {
		got = append(got, step.State)
	}
	if strings.Join(got, " ") != states || trial.OK == strings.Contains(states, "failed") {
		t.Fatalf("%s with %v: got %+v, want %s", what, settings, trial, states)
	}
	return trial
}

func refused(t *testing.T, rig *webtest.Rig, method, path string, body any, status int, words string) {
	t.Helper()
	if got, answer := rig.Send(rig.Request(method, path, body)); got != status || !strings.Contains(string(answer), words) {
		t.Errorf("%s %s: got %d %s, want %d with %q", method, path, got, answer, status, words)
	}
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}
