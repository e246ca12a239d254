package opcua_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
)

func TestEveryWrongOptionIsReported(t *testing.T) {
	const url = "url: opc.tcp://127.0.0.1\n"
	for options, wants := range map[string][]string{
		"security: none":                                        {"url: is needed"},
		"url: http://127.0.0.1":                                 {":1: url: must have the form"},
		"url: opc.tcp://127.0.0.1:70000":                        {"the port must be"},
		"url: opc.tcp://me:hunter2@127.0.0.1":                   {"must not hold a login"},
		url + "securitx: none":                                  {`:2:`, `did you mean "security"`},
		url + "security: Basic256Sha265":                        {`did you mean "Basic256Sha256"`},
		url + "security: none\nsecurity_mode: x":                {`:3: security_mode: unknown mode`, "no effect with security: none"},
		url + "password: hunter2\ncert: a.pem":                  {":2: password: needs a username", ":3: cert: cert and key must be given together"},
		url + "username: me\nuser_cert: a.pem\nuser_key: a.key": {"a session has one login", "a.pem"},
		url + "every: 0s\nqueue_size: 0\ndeadband: 101%":        {":2: every", ":3: queue_size", ":4: deadband"},
		url + "poll: true\nevery: 1ms\ndeadband: 1":             {"at least 10ms", "no effect with poll"},
		url + "timeout: 10ms\nsession_timeout: 48h":             {":2: timeout", ":3: session_timeout"},
		url + "browse_every: 1ms\nbrowse: [Line, 'ns=x;i=1']":   {":2: browse_every", ":3: browse.1"},
	} {
		_, err := sourcetest.New(t, opcua.Connector(), sourcetest.Config{Options: options})
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q gave %v, want %q and no password", options, err, want)
			}
		}
	}
}

func TestEveryWrongRowIsReported(t *testing.T) {
	c := sourcetest.Config{Options: "{url: 'opc.tcp://127.0.0.1', poll: true}", Dir: t.TempDir()}
	for _, address := range []string{
		"Oven.Temp", "", "nsu=;s=A", "nsu=urn:plant", "ns=65536;i=1", "ns=2;i=-1", "ns=2;s=", "ns=2;g=12", "ns=2;b=*", "ns=2;x=1",
		"s=" + strings.Repeat("x", 4097),
	} {
		c.Tags = append(c.Tags, southbound.Tag{Address: address})
	}
	c.Tags = append(c.Tags, southbound.Tag{Address: "i=2258", Every: time.Millisecond})
	_, err := sourcetest.New(t, opcua.Connector(), c)
	if err == nil || strings.Count(err.Error(), "tags.csv:") != len(c.Tags) {
		t.Errorf("%d wrong rows gave %v", len(c.Tags), err)
	}
	if files, err := os.ReadDir(c.Dir); err != nil || len(files) > 0 {
		t.Errorf("checking wrote %v, %v", files, err)
	}
}
