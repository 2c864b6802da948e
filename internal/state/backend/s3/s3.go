// Package s3 keeps state in an S3 bucket, locked as the peers lock it: by an object
// beside the state, by an item in a DynamoDB table, or by both. Such a lock outlives
// a holder that crashes, and is never broken except by force-unlock.
package s3

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"hearth/internal/state/backend/driver"
)

type backend struct {
	objects             *s3.Client
	items               *dynamodb.Client
	bucket, key, prefix string
	table               string
	lockfile, checksums bool
	protection          s3.PutObjectInput
	stateTags, lockTags *string
}

func (b *backend) Slot(workspace string) (driver.Slot, error) {
	if workspace == driver.DefaultWorkspace {
		return &slot{backend: b, key: b.key}, nil
	}
	return &slot{backend: b, key: path.Join(b.prefix, workspace, b.key)}, nil
}

func (b *backend) Workspaces(ctx context.Context) (names []string, _ error) {
	prefix := strings.TrimPrefix(b.prefix+"/", "/")
	for pages := s3.NewListObjectsV2Paginator(b.objects, &s3.ListObjectsV2Input{Bucket: &b.bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if hasCode(err, "AccessDenied") {
			break // many roles may see only the default workspace's key, and the peers allow that
		} else if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			if name, key, _ := strings.Cut(strings.TrimPrefix(aws.ToString(object.Key), prefix), "/"); key == b.key {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func (*backend) Close() error { return nil }

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, failure.ErrorCode())
}

// getObject returns nil if the bucket exists and has no such key.
func (b *backend) getObject(ctx context.Context, key string) ([]byte, error) {
	p := b.protection
	object, err := b.objects.GetObject(ctx, &s3.GetObjectInput{
		Bucket: &b.bucket, Key: &key,
		SSECustomerAlgorithm: p.SSECustomerAlgorithm, SSECustomerKey: p.SSECustomerKey, SSECustomerKeyMD5: p.SSECustomerKeyMD5,
	})
	if hasCode(err, "NoSuchKey") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer object.Body.Close()
	return io.ReadAll(object.Body)
}

func (b *backend) putObject(ctx context.Context, key string, data []byte, tags, ifNoneMatch *string) error {
	input := b.protection
	input.Bucket, input.Key, input.Body, input.Tagging, input.IfNoneMatch = &b.bucket, &key, bytes.NewReader(data), tags, ifNoneMatch
	if input.ContentType = new("application/json"); b.checksums {
		sum := sha256.Sum256(data)
		input.ChecksumSHA256 = new(base64.StdEncoding.EncodeToString(sum[:]))
	}
	_, err := b.objects.PutObject(ctx, &input)
	return err
}

func (b *backend) deleteObject(ctx context.Context, key string) error {
	_, err := b.objects.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.bucket, Key: &key})
	return err
}

type slot struct {
	*backend
	key    string
	lockID string
}

// path is how the table, and a lock's description, name the state.
func (s *slot) path() string { return s.bucket + "/" + s.key }

// String names any endpoint, since two services may each have a bucket of one name.
func (s *slot) String() string {
	if service, err := url.Parse(aws.ToString(s.objects.Options().BaseEndpoint)); err == nil && service.Host != "" {
		return "s3://" + s.path() + " at " + service.Host
	}
	return "s3://" + s.path()
}

func (s *slot) Get(ctx context.Context) ([]byte, error) {
	if s.table == "" {
		return s.getObject(ctx, s.key)
	}
	return s.getMatchingDigest(ctx)
}

func (s *slot) Put(ctx context.Context, data []byte) error {
	return s.change(ctx, data, func() error { return s.putObject(ctx, s.key, data, s.stateTags, nil) })
}

func (s *slot) Delete(ctx context.Context) error {
	return s.change(ctx, nil, func() error { return s.deleteObject(ctx, s.key) })
}

// change removes the table's digest before a write and stores the new one after it.
// The peers take a missing digest for agreement, so a crash in between blocks no one.
func (s *slot) change(ctx context.Context, data []byte, write func() error) error {
	if err := s.checkHeld(ctx); err != nil {
		return err
	}
	if s.table == "" {
		return write()
	}
	if _, err := s.items.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: &s.table, Key: item(s.digestID())}); err != nil {
		return err
	}
	if err := write(); err != nil || data == nil {
		return err
	}
	return s.putDigest(ctx, data)
}
