package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

var dist = flag.String("dist", "", "the folder with the packages to test, as an absolute path")

// released returns the one file of the release that matches a pattern.
func released(t *testing.T, pattern string) string {
	t.Helper()
	if *dist == "" {
		t.Skip("`make test-dist` runs this")
	}
	files, _ := filepath.Glob(filepath.Join(*dist, pattern))
	if len(files) != 1 {
		t.Fatalf("%s matches %v", pattern, files)
	}
	return files[0]
}

// program is a command line's start.
type program []string

func (p program) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(p[0], slices.Concat(p[1:], args)...)
	cmd.Dir = dir
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, dir string, line ...string) string {
	t.Helper()
	out, err := program(line).command(dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(line, " "), err, out)
	}
	return string(out)
}

func (g *gateway) startAs(p program) {
	g.Process = testenv.Start(g.t, p.command(g.dir, "run"))
	g.WaitFor("gateway started")
}

// mainJob has a program collect while the uplink is down, and kills it. After
// between, which may be nil, the program must deliver it all.
func mainJob(t *testing.T, p program, more string, between func()) {
	const n = 200
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	g := newGateway(t, more+"tags: tags.csv\n"+mqttSource(broker)+"sinks:\n"+natsSink("cloud", addr, ""))
	g.write("tags.csv", "source,address,name,unit\nsensors,plant/oven#/n,oven/n,°C\n")
	g.startAs(p)
	g.waitMetric(`taglift_source_up{source="sensors"} 1`)
	publish(t, broker, "plant/oven", counter(0, n))
	g.waitMetric(`taglift_sink_messages{sink="cloud",state="waiting",stream="plant"} 200`)
	_, page := g.get("/")
	contains(t, page, "<script") // The UI is in the binary.
	g.Kill()

	cloud := startJetStream(t, addr)
	if between != nil {
		between()
	}
	g.startAs(p)
	countsUp(t, cloud.wait("oven/n", n), 0, n)
	g.stop()
}

// emulated returns the gateway in a package for ARM.
func emulated(t *testing.T, arch string) program {
	root := t.TempDir()
	output(t, root, "dpkg-deb", "-x", released(t, "taglift_*_"+arch+".deb"), ".")
	return program{map[string]string{"arm64": "qemu-aarch64", "armhf": "qemu-arm"}[arch], root + "/usr/bin/gateway"}
}

// TestDistOnARM runs before the tests that compile, as emulation is slow enough without them.
func TestDistOnARM(t *testing.T) {
	for _, arch := range []string{"arm64", "armhf"} {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			p := emulated(t, arch)
			mainJob(t, p, "", nil)

			demo := testenv.Start(t, p.command(t.TempDir(), "demo", "--any-ports"))
			for _, fromEachProtocol := range []string{"  press/force ", "  robot/Speed ", "  oven1/temperature ", "  meter/voltage "} {
				demo.WaitFor(fromEachProtocol)
			}
			if status := demo.Stop(syscall.SIGTERM); status != 0 {
				t.Errorf("the demo ended with status %d", status)
			}
		})
	}
}

func TestDistStoreOn32Bits(t *testing.T) {
	t.Parallel()
	released(t, "gateway-linux-armv7")
	t.Log(output(t, testenv.Root(), "env", "GOARCH=arm", "GOARM=7", "CGO_ENABLED=0", "TAGLIFT_TEST_EMULATOR=qemu-arm",
		"go", "test", "-short", "-trimpath", "-vet", "off", "-count", "1", "-exec", "qemu-arm", "./store/..."))
}

func TestDistTarball(t *testing.T) {
	t.Parallel()
	tarball, local := released(t, "taglift_*_linux_amd64.tar.gz"), t.TempDir()
	if checked := output(t, *dist, "sha256sum", "--check", "--strict", "SHA256SUMS"); strings.Count(checked, ": OK") != 10 {
		t.Errorf("want three files for each of three architectures, and the notices:\n%s", checked)
	}
	output(t, local, "tar", "-xf", tarball, "--strip-components=1")
	version := strings.Split(filepath.Base(tarball), "_")[1]
	if got := output(t, local, "bin/gateway", "version"); !strings.HasPrefix(got, "taglift v"+version+" ") {
		t.Errorf("%s holds %s", tarball, got)
	}
	contains(t, output(t, local, "cat", "lib/systemd/system/taglift.service"), "ExecStart=/usr/local/bin/gateway run")
	contains(t, output(t, local, "cat", "share/doc/taglift/THIRD-PARTY-NOTICES"),
		"Go module go.etcd.io/bbolt v", "npm package preact@", "Eclipse Public License", "QUDT")
}

// TestDistFromAClone follows the manual's commands, on the last commit.
func TestDistFromAClone(t *testing.T) {
	t.Parallel()
	released(t, "SHA256SUMS")
	_, section, _ := strings.Cut(projectFile(t, "docs/install.md"), "## From source")
	_, script, _ := strings.Cut(section, "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	script = strings.NewReplacer("URL", `"$URL"`, "sudo ", "").Replace(script)
	work, prefix := t.TempDir(), t.TempDir()
	output(t, work, "env", "MAKEFLAGS=", "URL=file://"+testenv.Root(), "PREFIX="+prefix, "npm_config_prefer_offline=true", "sh", "-ec", script)
	check(t, os.RemoveAll(work))
	mainJob(t, program{filepath.Join(prefix, "bin", "gateway")}, "", nil)
}

func TestDistAlertsAndQueries(t *testing.T) {
	t.Parallel()
	released(t, "SHA256SUMS")
	promtool, ok := testenv.Tool("bin/promtool")
	if !ok {
		promtool = testenv.Program(t, "promtool")
	}
	output(t, ".", promtool, "test", "rules", "testdata/alerts_test.yaml")
	rules, cases := projectFile(t, "configs/monitoring/alerts.yaml"), projectFile(t, "internal/e2e/testdata/alerts_test.yaml")
	if strings.Count(rules, "- alert:") != strings.Count(cases, "alertname=") {
		t.Error("an alert has no test")
	}
	queries := "groups:\n- name: dashboard\n  rules:\n"
	for _, query := range dashboardQueries(t) {
		queries += "  - {record: panel, expr: '" + query + "'}\n"
	}
	g := newGateway(t, "")
	g.write("queries.yaml", queries)
	output(t, g.dir, promtool, "check", "rules", "--lint=none", "queries.yaml")
}
