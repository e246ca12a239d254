package kinesis

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// answerTimeout bounds the steps of making a connection.
const answerTimeout = 10 * time.Second

// Client makes calls, whose errors are for Explain.
type Client struct {
	*kinesis.Client
	link *link
}

// Close ends the connections that are idle.
func (c *Client) Close() { c.link.CloseIdleConnections() }

// Connect loads the SDK's settings and gets credentials, afresh each time, so
// that a file that was mended needs no restart. maxAnswer bounds each answer's
// size. An error is for Explain.
func (d *Dialer) Connect(ctx context.Context, maxAnswer int64) (*Client, error) {
	cfg, err := d.loadConfig(ctx)
	if err != nil {
		return nil, &Error{Refused, err}
	}
	provider := d.provider(cfg)
	if _, err := provider.Retrieve(ctx); err != nil {
		return nil, err
	}
	trust := d.tls.Clone()
	if client, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok && trust.RootCAs == nil {
		trust.RootCAs = client.GetTransport().TLSClientConfig.RootCAs // from AWS_CA_BUNDLE
	}
	l := newLink(trust, maxAnswer)
	return &Client{kinesis.NewFromConfig(cfg, func(o *kinesis.Options) {
		o.HTTPClient, o.Credentials, o.BaseEndpoint = l, provider, cmp.Or(optional(d.options.Endpoint), o.BaseEndpoint)
	}), l}, nil
}

func (d *Dialer) loadConfig(ctx context.Context) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.Region, o.SharedConfigProfile, o.Logger = d.options.Region, d.options.Profile, logging.Nop{}
		// A retry inside the SDK would hide an outage, and write records twice unseen.
		o.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
		o.CredentialsCacheOptions = renewEarly
		// This client only fetches credentials, which no ctx interrupts.
		o.HTTPClient = awshttp.NewBuildableClient().WithTimeout(answerTimeout).
			WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
		if d.options.AccessKeyID != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(d.options.AccessKeyID, d.options.SecretAccessKey, d.options.SessionToken)
		}
		return nil
	})
	if err != nil {
		return cfg, fmt.Errorf("reading the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("no region is set; give region, or set AWS_REGION")
	}
	// The correction works by retrying, so a wrong clock is reported instead.
	cfg.DisableClockSkewCorrection = true
	return cfg, nil
}

// renewEarly keeps credentials from expiring while a call is on its way.
func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }

// provider returns the sink's credentials. Its errors are of type *Error.
func (d *Dialer) provider(cfg aws.Config) aws.CredentialsProvider {
	source := cfg.Credentials
	if d.options.RoleARN != "" {
		client := sts.NewFromConfig(cfg, func(o *sts.Options) { o.BaseEndpoint = cmp.Or(optional(d.options.STSEndpoint), o.BaseEndpoint) })
		source = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, d.options.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.ExternalID = d.session, optional(d.options.ExternalID)
		}), renewEarly)
	}
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		keys, err := source.Retrieve(ctx)
		if err != nil {
			return keys, explainLogin(err)
		}
		return keys, nil
	})
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// link carries the calls to Kinesis. Unlike the SDK's client it can be closed,
// follows no redirect, and bounds an answer.
type link struct {
	http.Transport
	maxAnswer int64
}

func newLink(trust *tls.Config, maxAnswer int64) *link {
	return &link{http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSClientConfig: trust, TLSHandshakeTimeout: answerTimeout,
		IdleConnTimeout: 30 * time.Second, // before a firewall forgets the connection
	}, maxAnswer}
}

// Do implements kinesis.HTTPClient.
func (l *link) Do(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, l.maxAnswer)
	}
	return response, err
}
