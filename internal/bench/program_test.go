//go:build linux

package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/natscluster"
)

var (
	gatewayPath = flag.String("gateway", "", "the binary to measure, as an absolute path")
	runs        = flag.Int("runs", 5, "how many runs a median is taken of")
	profiles    = flag.String("profiles", "", "a folder for the gateway's profiles, as an absolute path")
)

// program is a process that is being measured.
type program struct {
	*testenv.Process
	b   *testing.B
	pid int
	dir string
	web string // a gateway's address
}

func newProgram(b *testing.B) *program {
	if *gatewayPath == "" {
		b.Skip("`make bench` runs this")
	}
	return &program{b: b, dir: b.TempDir()}
}

func (p *program) write(name, text string) {
	testenv.Must(p.b, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o700))
	testenv.Must(p.b, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

func (p *program) launch(cmd *exec.Cmd) {
	cmd.Dir = p.dir
	p.Process = testenv.Start(p.b, cmd)
	p.pid = cmd.Process.Pid
}

// run starts a gateway with the defaults but for config, and returns once its source is up.
func (p *program) run(config string) *program {
	p.web = testenv.FreeAddr(p.b)
	p.write("gateway.yaml", "version: 1\nsite: {id: line1, base: 'https://plant.example/'}\nweb: {listen: '"+p.web+"'}\n"+config)
	p.launch(exec.Command(*gatewayPath, runArguments(p.b)...))
	p.b.Cleanup(func() { p.Stop(syscall.SIGTERM) })
	p.WaitFor(`msg="source is up"`)
	return p
}

func runArguments(b *testing.B) []string {
	if *profiles == "" {
		return []string{"run"}
	}
	return []string{"run", "--profile", filepath.Join(*profiles, strings.ReplaceAll(b.Name(), "/", "-"))}
}

// table writes tags.csv for the tags of recordsOf.
func (p *program) table(tags int, unit string) *program {
	var text strings.Builder
	text.WriteString("source,address,name,asset,property,unit\n")
	for n := range tags {
		fmt.Fprintf(&text, "plant,plant/line#/t%d,machine%d/signal%d,line1/machine%[2]d,signal%[3]d,%[4]s\n", n, n/100, n%100, unit)
	}
	p.write("tags.csv", text.String())
	return p
}

func (p *program) command(args ...string) {
	cmd := exec.Command(*gatewayPath, args...)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.b.Fatalf("gateway %v: %v\n%s", args, err, out)
	}
}

// cpu returns the seconds that the process has used so far, in the kernel too.
func (p *program) cpu() float64 {
	var at unix.Timespec
	clock := ^p.pid<<3 | 2 // what clock_getcpuclockid gives
	if err := unix.ClockGettime(int32(clock), &at); err != nil {
		p.b.Fatal(err)
	}
	return float64(at.Nano()) / 1e9
}

// perMillion returns the CPU seconds for a million values, of which work passes so many.
func (p *program) perMillion(values int, work func()) float64 {
	before := p.cpu()
	work()
	return (p.cpu() - before) * 1e6 / float64(values)
}

// megabytes reads a line of the process's status, such as VmRSS.
func (p *program) megabytes(line string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	testenv.Must(p.b, err)
	return numberAfter(line+":", text) * 1024 / 1e6
}

// metric adds up a gateway's metrics whose lines start with a pattern.
func (p *program) metric(pattern string) float64 {
	response, err := http.Get("http://" + p.web + "/metrics")
	testenv.Must(p.b, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testenv.Must(p.b, err)
	return numberAfter(pattern, text)
}

func (p *program) awaitStored(messages int) {
	for p.metric(`taglift_stream_messages_total{stream="plant"}`) < float64(messages) {
		time.Sleep(100 * time.Millisecond)
	}
}

func numberAfter(pattern string, text []byte) (sum float64) {
	for _, match := range regexp.MustCompile(`(?m)^`+pattern+`\s+(\S+)`).FindAllSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(string(match[1]), 64) // The programs print numbers there.
		sum += n
	}
	return sum
}

// once runs f with servers and processes of its own, and returns what it measured.
// ok is false if the -bench pattern leaves it out.
func once(b *testing.B, name string, f func(b *testing.B) float64) (figure float64, ok bool) {
	b.Run(name, func(b *testing.B) {
		figure, ok = f(b), true
		b.ReportMetric(figure, "figure")
		b.ReportMetric(0, "ns/op")
	})
	return figure, ok
}

func median(figures []float64) float64 { return percentile(figures, 50) }

func percentile(figures []float64, p int) float64 {
	return slices.Sorted(slices.Values(figures))[len(figures)*p/100]
}

// results are printed as one table at the end.
var results []string

func report(what string, figure float64, unit, verdict string) {
	results = append(results, fmt.Sprintf("| %s | %.4g %s | %s |", what, figure, unit, verdict))
}

func atMost(what string, figure float64, unit string, target float64) {
	report(what, figure, unit, fmt.Sprintf("at most %.3g: %s", target, verdict(figure <= target)))
}

func verdict(met bool) string { return map[bool]string{true: "met", false: "MISSED"}[met] }

func TestMain(m *testing.M) {
	natscluster.ServeIfAsked()
	if addr := os.Getenv(floorVariable); addr != "" {
		os.Exit(floor(addr))
	}
	status := m.Run()
	if len(results) > 0 {
		fmt.Printf("\n| Measure | Figure | Target |\n|---|---|---|\n%s\n", strings.Join(results, "\n"))
	} else if *gatewayPath != "" && status == 0 {
		fmt.Println("Nothing was measured. docs/performance.md names the benchmarks, and what each needs.")
		status = 1
	}
	os.Exit(status)
}
