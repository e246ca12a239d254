package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCredentials(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	if err := os.WriteFile(filepath.Join(dir, "broker"), []byte("s3cret\r\n"), 0o400); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"broker": "s3cret", "other": "f.yaml:1: password: there is no credential other in " + dir,
		"../broker": "is not the name", "..": "is not the name", "": "is not the name",
	} {
		var report Report
		var got struct {
			Password string `yaml:"password"`
		}
		Parse("f.yaml", `password: "${credential:`+name+`}"`, &report).Decode(&got)
		if err := report.Err(); err == nil && got.Password != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v", name, got.Password, err)
		}
	}
}
