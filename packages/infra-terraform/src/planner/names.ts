// The labels, and the first two annotations, are tofu-controller's, so that either planner can take over.
import { GROUP } from '../api/names.ts';

export const PLANNER_LABEL = 'infra.weave.works/branch-planner';
export const REQUEST_LABEL = 'infra.weave.works/pr-id';
export const PRIMARY_LABEL = 'infra.weave.works/primary-resource';

/** A comment that tofu-controller's planner posted for the next plan to replace. */
export const PLACEHOLDER = 'infra.weave.works/comment-id';
/** The revision whose error it has posted. */
export const ERROR_REVISION = 'infra.weave.works/error-revision';

/** On each copy that this planner made or adopted: the result that had been posted before, or nothing. */
export const POSTED_BEFORE = `${GROUP}/posted-before`;
/** The ID of the last `!replan` that was answered. */
export const HANDLED_COMMENT = `${GROUP}/handled-comment`;
/** Stands for the commit status that was set last. */
export const POSTED_STATUS = `${GROUP}/posted-status`;
