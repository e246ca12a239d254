package streams_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestQueriesAreListedAndTriedWithTheDraftsFiles(t *testing.T) {
	r := start(t)
	if err := os.WriteFile(filepath.Join(r.Dir, "q.rq"), []byte("CONSTRUCT { :a :b 'found' } {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	const query = `{"settings": {"query": "q.rq", "window": {"size": "1m"}}}`
	converse(t, r, []exchange{
		{"POST /derived/q/try " + query, "a trial has only the files of saved streams"},
		{"POST /derived/q " + query, "20"},
		{"GET /derived", `"query":"q.rq"`},
		{"POST /derived/q/try " + query, `"outputs":[{"stream":"q","messages":1,"latest":["`},
		{`POST /derived/q/try {"settings": {"query": "q.rq", "data": "gateway.yaml"}}`, "a trial has only the files of saved streams"},
	})
}
