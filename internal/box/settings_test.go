package box

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "",
		`{"plant": {"address": "10.0.0.0/31"}, "uplink": {"address": "2001:db8::5/64", "gateway": "2001:db8::1"}}`: "",
		`{"proxy": "http://me:p%40ss@[2001:db8::1]:3128/", "no_proxy": [".example", "10.0.0.0/8"]}`:                "",

		`{"hostname": "line_1"}`:                                                      "hostname: ",
		`{"plant": {"address": "10.0.0.5"}}`:                                          "write 10.0.0.5/24",
		`{"plant": {"address": "192.168.001.5/24"}}`:                                  "neither dhcp nor an address",
		`{"plant": {"address": "10.0.0.0/24"}}`:                                       "cannot be a device's own",
		`{"plant": {"address": "127.0.0.2/8"}}`:                                       "cannot be a device's own",
		`{"plant": {"address": "10.0.0.5/24", "gateway": "10.0.1.1"}}`:                "not another device's address in 10.0.0.0/24",
		`{"plant": {"address": "10.0.0.5/24", "gateway": "10.0.0.5"}}`:                "plant.gateway: ",
		`{"plant": {"gateway": "10.0.0.1"}}`:                                          "needs a fixed address",
		`{"plant": {"address": "10.0.0.5/24", "routes": ["10.1.0.0/16"]}}`:            "needs a gateway",
		`{"plant": {"address": "10.0.0.5/24"}, "uplink": {"address": "10.0.9.5/16"}}`: "overlaps the plant's network 10.0.0.0/24",
		`{"uplink": {"dns": ["10.0.0.1", "fe80::1%x\nIPForward=yes"]}}`:               "uplink.dns.1: ",
		`{"time_servers": ["a\nb"]}`:                                                  "time_servers.0: ",
		`{"time_servers": [` + strings.Repeat(`"a",`, maxItems) + `"a"]}`:             "more than 32",
		`{"proxy": "http://a'@b"}`:                                                    "proxy: ",
		`{"proxy": "proxy.example:3128"}`:                                             "proxy: ",
		`{"no_proxy": ["a'\nLD_PRELOAD=x"]}`:                                          "no_proxy.0: ",
	} {
		var s Settings
		if err := json.Unmarshal([]byte(text), &s); err != nil {
			t.Fatal(err)
		}
		if got := s.Check(); len(got) != min(1, len(want)) || !strings.Contains(got.Error(), want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
