package kinesis

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"
)

// The error is made up, as no test may reach for the metadata service.
func TestAnEmptyChainIsNamed(t *testing.T) {
	err := &smithy.OperationError{ServiceID: "STS", Err: fmt.Errorf("no role: %w", &smithy.OperationError{ServiceID: imds.ServiceID, Err: io.EOF})}
	if o := explainLogin(err); o.Kind != Refused || !strings.Contains(o.Err.Error(), "found no AWS credentials") {
		t.Errorf("got %v", o)
	}
}
