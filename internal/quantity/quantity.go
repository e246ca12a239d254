// Package quantity reads and writes durations and sizes as people do. Its
// errors continue a sentence that starts with the text.
package quantity

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	errDuration = errors.New("is not a duration with a unit, such as 200ms, 10s, 5m, 1h or 7d")
	splitNumber = regexp.MustCompile(`\d +\d`)
)

// ParseDuration reads a duration such as 200ms, "5 min", 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	if splitNumber.MatchString(text) {
		return 0, errDuration
	}
	text = strings.NewReplacer(" ", "", "min", "m", "sec", "s").Replace(strings.ToLower(text))
	var whole time.Duration
	if days, rest, ok := strings.Cut(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			whole, text = time.Duration(n)*24*time.Hour, "0s"+rest
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || whole+d < 0 {
		return 0, errDuration
	}
	return whole + d, nil
}

// ParseSize reads a number of bytes such as 4GiB, "500 MB" or 1024.
func ParseSize(text string) (int64, error) {
	number := strings.TrimRight(text, "kKmMgGtTiIbB ")
	factor := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}[strings.ToLower(strings.TrimSpace(text[len(number):]))]
	n, err := strconv.ParseFloat(number, 64)
	if ok := err == nil && factor > 0 && n >= 0 && n*factor < math.MaxInt64; !ok {
		return 0, errors.New("is not a size, such as 512KiB, 500MB or 4GiB")
	}
	return int64(n * factor), nil
}

// Size writes a number of bytes with three or four digits.
func Size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	n, unit := float64(bytes)/1024, 0
	for ; n >= 1024 && unit < 3; unit++ {
		n /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", n, "KMGT"[unit])
}
