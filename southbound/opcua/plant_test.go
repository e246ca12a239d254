package opcua_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/tag"
)

// node is the one process that runs every node-opcua server, as it starts slowly.
var node struct {
	sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
	output   testenv.Buffer
	scopes   int

	sharing    sync.Mutex
	sharedAddr string
}

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them than there are processors run at once.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
	if node.cmd != nil {
		node.requests.Close()
		_ = node.cmd.Wait()
	}
}

// plant is a test's namespace on a node-opcua server. See testdata/plant.js.
type plant struct {
	t    testing.TB
	uri  string
	addr string
}

func newScope(t testing.TB) *plant {
	t.Helper()
	cmd := testenv.Favour(testenv.Node(t, "testdata/plant.js"))
	node.Lock()
	defer node.Unlock()
	if node.cmd == nil {
		answers, theirs, err := os.Pipe()
		must(t, err)
		defer theirs.Close()
		node.requests, err = cmd.StdinPipe()
		must(t, err)
		cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &node.output, &node.output, []*os.File{theirs}
		must(t, cmd.Start())
		node.cmd, node.answers = cmd, json.NewDecoder(answers)
	}
	node.scopes++
	p := &plant{t: t, uri: fmt.Sprintf("urn:test:%d", node.scopes)}
	t.Cleanup(func() { p.do("await stop()") })
	return p
}

// sharedPlant runs code in a new namespace of the server that most tests share.
func sharedPlant(t testing.TB, code string) *plant {
	t.Helper()
	p := newScope(t)
	node.sharing.Lock()
	defer node.sharing.Unlock()
	if node.sharedAddr == "" {
		addr := testenv.FreeAddr(t)
		(&plant{t: t, uri: "urn:shared"}).do("await serve(%s); await server.start()", testenv.Port(addr))
		node.sharedAddr = addr
	}
	p.addr = node.sharedAddr
	p.do("join(scopes['urn:shared'].server); %s", code)
	return p
}

// ownPlant starts a server for one test. arguments follow the port in a call of serve.
func ownPlant(t testing.TB, arguments, code string) *plant {
	t.Helper()
	p := newScope(t)
	p.addr = testenv.FreeAddr(t)
	p.restart(arguments, code)
	return p
}

func (p *plant) restart(arguments, code string) {
	p.t.Helper()
	p.do("await stop(); await serve(%s, %s); %s; await server.start()", testenv.Port(p.addr), arguments, code)
}

// do runs JavaScript in the plant's scope, and returns its result as JSON.
func (p *plant) do(format string, args ...any) string {
	p.t.Helper()
	node.Lock()
	defer node.Unlock()
	must(p.t, json.NewEncoder(node.requests).Encode(map[string]string{"scope": p.uri, "code": fmt.Sprintf(format, args...)}))
	var answer struct {
		Result json.RawMessage
		Error  string
	}
	if err := node.answers.Decode(&answer); err != nil || answer.Error != "" {
		out := node.output.String()
		p.t.Fatalf("node-opcua failed: %v %s\n%s", err, answer.Error, out[max(0, len(out)-3000):])
	}
	return string(answer.Result)
}

// until waits for a JavaScript condition.
func (p *plant) until(condition string) {
	p.t.Helper()
	testenv.Eventually(p.t, condition, func() bool { return p.do("return Boolean(%s)", condition) == "true" })
}

func (p *plant) address(name string) string { return "nsu=" + p.uri + ";s=" + name }

// config describes a source of the named nodes. options are YAML in flow style.
func (p *plant) config(options string, names ...string) sourcetest.Config {
	c := sourcetest.Config{Options: fmt.Sprintf("{url: 'opc.tcp://%s', %s}", p.addr, options)}
	for _, name := range names {
		c.Tags = append(c.Tags, southbound.Tag{Address: p.address(name)})
	}
	return c
}

// read runs a source of the named nodes, without security, at a quick rate.
func (p *plant) read(options string, names ...string) *sourcetest.Run {
	p.t.Helper()
	return p.start(p.config("security: none, every: 50ms, "+options, names...))
}

func (p *plant) start(c sourcetest.Config) *sourcetest.Run {
	p.t.Helper()
	return sourcetest.Start(p.t, opcua.Connector(), c)
}

// behindProxy makes later sources reach the server through a link that can be broken.
func (p *plant) behindProxy() *testenv.Proxy {
	proxy := testenv.StartProxy(p.t, p.addr)
	p.addr = proxy.Addr
	return proxy
}

// waitFor returns the first reading of an address, after the first skip, that ok accepts.
func waitFor(t testing.TB, run *sourcetest.Run, address string, skip int, ok func(tag.Reading) bool) (found tag.Reading) {
	t.Helper()
	testenv.Eventually(t, "a certain reading of "+address, func() bool {
		readings := run.Readings(address)
		i := slices.IndexFunc(readings[min(skip, len(readings)):], ok)
		if i >= 0 {
			found = readings[skip+i]
		}
		return i >= 0
	})
	return found
}

func is(quality tag.Quality) func(tag.Reading) bool {
	return func(r tag.Reading) bool { return r.Quality == quality }
}

func has(value string) func(tag.Reading) bool {
	return func(r tag.Reading) bool { return r.Value.String() == value }
}

func waitWarning(t testing.TB, run *sourcetest.Run, subject, text string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("the warning %q about %s", text, subject), func() bool {
		warning := run.Supervisor.Status().Warnings[subject]
		return strings.Contains(warning, text) && (warning == "") == (text == "")
	})
}

// summary spells readings as "member=value", or "member=Quality" if there is none.
func summary(readings []tag.Reading) string {
	var parts []string
	for _, r := range readings {
		text := r.Value.String()
		if r.Value.Kind() == tag.KindNone {
			text = r.Quality.String()
		}
		parts = append(parts, strings.TrimPrefix(r.Member+"="+text, "="))
	}
	return strings.Join(parts, " ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
