package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Virtuoso is a real triple store on loopback. Anyone may query URL + "/sparql".
// The user dba, with the password dba and Digest authentication, may write to
// "/sparql-auth" and "/sparql-graph-crud-auth".
type Virtuoso struct{ URL string }

// StartVirtuoso starts an empty store, which takes some seconds.
func StartVirtuoso(t testing.TB) Virtuoso {
	t.Helper()
	dir, sql, web := t.TempDir(), FreeAddr(t), FreeAddr(t)
	ini := fmt.Sprintf(`[Database]
DatabaseFile = store.db
TransactionFile = store.trx
ErrorLogFile = store.log
LockFile = store.lck
[Parameters]
ServerPort = %s
DisableUnixSocket = 1
[HTTPServer]
ServerPort = %s
ServerThreads = 8
`, sql, web)
	if err := os.WriteFile(filepath.Join(dir, "virtuoso.ini"), []byte(ini), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(Program(t, "virtuoso-t"), "+foreground", "+configfile", "virtuoso.ini")
	cmd.Dir = dir
	Start(t, cmd).WaitFor("Server online at")
	return Virtuoso{"http://" + web}
}
