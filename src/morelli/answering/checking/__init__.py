"""One check for every claim: a writer's, a question's premise, or a user's draft."""
