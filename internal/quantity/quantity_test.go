package quantity

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"200ms": 200 * time.Millisecond, "5 min": 5 * time.Minute, "1h 30m": 90 * time.Minute, "1.5 Sec": 1500 * time.Millisecond, "1d12h": 36 * time.Hour, "0": 0,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "60", "-1s", "1d5", "d", "1 000 ms", "65535d2000000h", "1 month"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"1024": 1024, "4GiB": 4 << 30, "500 MB": 500e6, "1.5kib": 1536} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "4G", "-1", "NaN", "1e30TB", "1,5GB"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
	for n, want := range map[int64]string{1023: "1023 B", 1536: "1.5 KiB", 4 << 30: "4.0 GiB", 1 << 50: "1024.0 TiB"} {
		if got := Size(n); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
