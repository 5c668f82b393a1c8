output "machines" {
  description = "The state machines' ARNs."
  value       = { for name, machine in aws_sfn_state_machine.this : name => machine.arn }
}

output "activities" {
  description = "The activities' ARNs, for a worker."
  value       = { for id, activity in aws_sfn_activity.this : local.activities[id] => activity.id }
}
