package appliance

import (
	"regexp"
	"strings"
	"testing"
)

func (f *fake) console(typed string) string {
	var out strings.Builder
	f.Console(f.t.Context(), strings.NewReader(typed), &out)
	return out.String()
}

func TestConsoleShowsTheWayIn(t *testing.T) {
	f := newFake(t)
	contains(t, f.console(""), "does not answer yet", "169.254.7.7/16", "not running")

	f.serve()
	f.put(gatewayProcesses, "412\n")
	f.answer("setup-link", `{"links": ["https://169.254.7.7:443/#/setup/AB-CD"], "code": "AB-CD", "fingerprint": "01:02:03:04"}`, "")
	screen := regexp.MustCompile(` +`).ReplaceAllString(f.console("\n\n"), " ")
	contains(t, screen, "Taglift 1.0 on taglift\n\n Web UI https://169.254.7.7/\n Set-up code AB-CD\n Certificate SHA-256 01:02\n 03:04\n"+
		" end0 02:00:00:00:00:0a 169.254.7.7/16\n end1 02:00:00:00:00:0b no cable\n\n 1 ")
	equal(t, f.times("setup-link"), 1)
}

func TestConsoleResets(t *testing.T) {
	f := newFake(t)
	f.put(setupDir+"/taglift.yaml", "hostname: line1\nplant: {address: 10.0.0.1/24}\n")
	f.serve()

	contains(t, f.console("5\nyes\n2\n\n3\n\x03\x01\n5\n"), "Nothing was changed.")
	if f.has(eraseMark) || !f.has(plantFile) || f.times("gateway user")+f.times("reboot") > 0 {
		t.Fatalf("noise on the line did something: %q", f.ran)
	}

	shown := regexp.MustCompile(`is now (\S{23})\n`).FindStringSubmatch(f.console("2\r\nreset\r\n"))
	if shown == nil || f.times("user add admin --role admin <"+shown[1]+"\n") != 1 {
		t.Errorf("showed %q after %q", shown, f.ran)
	}

	f.console("3\nreset\n")
	f.start(t.Context())
	equal(t, f.has(plantFile), false)
	equal(t, f.read("/proc/sys/kernel/hostname"), "line1")

	f.console("5\nERASE\n")
	equal(t, f.has(eraseMark), true)
	equal(t, f.times("reboot"), 1)
}

func TestLostPasswordAlwaysGivesAnAdmin(t *testing.T) {
	for _, c := range []struct{ users, failure, name, command string }{
		{"admin\tadmin\n", "", "admin", "user password admin <"},
		{"sysadmin\tadmin\n", "", "admin", "user add admin --role admin <"},
		{"admin\tviewer\nboss\tadmin\n", "", "admin2", "user add admin2 --role admin <"},
		{"admin\tviewer\nadmin2\tadmin\n", "", "admin2", "user password admin2 <"},
		{"", "web/users.json in the store's folder cannot be read", "admin", "users.json.damaged <"},
	} {
		f := newFake(t)
		f.answer("user list", c.users, c.failure)
		contains(t, f.console("2\nreset\n"), "The password of "+c.name+" is now")
		equal(t, f.times(c.command), 1)
	}

	f := newFake(t)
	f.answer("user list", "", "gateway.yaml:3: a mistake")
	contains(t, f.console("2\nreset\n"), "That failed: gateway.yaml:3: a mistake")
	equal(t, f.times(".damaged"), 0)
}
