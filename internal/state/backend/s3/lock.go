package s3

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hearth/internal/state/lock"
)

// locker is one of the two ways to lock. Each stores a description of the holder.
type locker interface {
	// create reports held if there is a description already.
	create(ctx context.Context, description []byte) (held bool, err error)
	// read returns nothing if the lock is free.
	read(ctx context.Context) ([]byte, error)
	remove(ctx context.Context, description []byte) error
}

// lockers are in the order in which the peers take them.
func (s *slot) lockers() (all []locker) {
	if s.lockfile {
		all = append(all, objectLock{s})
	}
	if s.table != "" {
		all = append(all, itemLock{s})
	}
	return all
}

func (s *slot) Lock(ctx context.Context, holder lock.Info) error {
	holder.Path = s.path()
	for n, l := range s.lockers() {
		held, err := l.create(ctx, holder.JSON())
		if held {
			description, _ := l.read(ctx)
			err = holder.Against(description)
		}
		if err != nil {
			for _, taken := range s.lockers()[:n] {
				err = errors.Join(err, taken.remove(ctx, holder.JSON()))
			}
			return err
		}
	}
	s.lockID = holder.ID
	return nil
}

// checkHeld keeps a run whose lock was forced from overwriting the next holder's work.
func (s *slot) checkHeld(ctx context.Context) error {
	if s.lockID == "" {
		return nil
	}
	for _, l := range s.lockers() {
		description, err := l.read(ctx)
		if err != nil {
			return err
		}
		if lock.HeldBy(description).Holder.ID != s.lockID {
			return lock.ErrLost
		}
	}
	return nil
}

// Unlock passes over a lock that is free, so that it also clears up after a holder that took only one.
func (s *slot) Unlock(ctx context.Context, id string) (errs error) {
	found := len(s.lockers()) == 0 && s.lockID != ""
	for _, l := range s.lockers() {
		description, err := l.read(ctx)
		switch held := lock.HeldBy(description); {
		case err != nil || len(description) == 0:
		case held.Holder.ID != id:
			err = fmt.Errorf("the lock does not have the ID %q: %w", id, held)
		default:
			found, err = true, l.remove(ctx, description)
		}
		errs = errors.Join(errs, err)
	}
	if s.lockID = ""; errs == nil && !found {
		return errors.New("the state is not locked")
	}
	return errs
}

type objectLock struct{ *slot }

func (l objectLock) name() string { return l.key + ".tflock" }

func (l objectLock) create(ctx context.Context, description []byte) (bool, error) {
	err := l.putObject(ctx, l.name(), description, l.lockTags, new("*"))
	return hasCode(err, "PreconditionFailed", "ConditionalRequestConflict"), err
}

func (l objectLock) read(ctx context.Context) ([]byte, error) { return l.getObject(ctx, l.name()) }

func (l objectLock) remove(ctx context.Context, _ []byte) error { return l.deleteObject(ctx, l.name()) }

type itemLock struct{ *slot }

func (l itemLock) create(ctx context.Context, description []byte) (bool, error) {
	err := l.putItem(ctx, l.path(), "Info", string(description), new("attribute_not_exists(LockID)"))
	return hasCode(err, "ConditionalCheckFailedException"), err
}

func (l itemLock) read(ctx context.Context) ([]byte, error) {
	description, err := l.getItem(ctx, l.path(), "Info")
	return []byte(description), err
}

func (l itemLock) remove(ctx context.Context, description []byte) error {
	_, err := l.items.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: &l.table, Key: item(l.path()), ConditionExpression: new("Info = :info"),
		ExpressionAttributeValues: map[string]types.AttributeValue{":info": text(string(description))},
	})
	return err
}
