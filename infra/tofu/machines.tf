locals {
  activities = { PackActivity = "pack", HelloActivity = "hello" }

  machines = {
    orders         = { file = "order", type = "STANDARD" }
    quote          = { file = "quote", type = "EXPRESS" }
    hello-lambda   = { file = "hello-lambda", type = "STANDARD" }
    hello-activity = { file = "hello-activity", type = "STANDARD" }
  }

  definitions = { for name, machine in local.machines : name => "${path.module}/../${machine.file}.asl.json" }

  # A machine may invoke only the functions that its definition names.
  invoked = {
    for name, definition in local.definitions :
    name => [for id in keys(local.functions) : id if strcontains(file(definition), "$${${id}}")]
  }

  arns = merge(
    { for id, function in aws_lambda_function.this : id => function.arn },
    { for id, activity in aws_sfn_activity.this : id => activity.id },
  )
}

resource "aws_sfn_activity" "this" {
  for_each = local.activities
  name     = "${var.name}-${each.value}"
}

resource "aws_iam_role" "machine" {
  for_each           = local.machines
  name               = "${var.name}-machine-${each.key}"
  assume_role_policy = data.aws_iam_policy_document.trust["states"].json
}

resource "aws_iam_role_policy" "invoke" {
  for_each = { for name, ids in local.invoked : name => ids if length(ids) > 0 }
  name     = "invoke"
  role     = aws_iam_role.machine[each.key].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "lambda:InvokeFunction"
      Resource = [for id in each.value : local.arns[id]]
    }]
  })
}

resource "aws_cloudwatch_log_group" "express" {
  for_each          = { for name, machine in local.machines : name => machine if machine.type == "EXPRESS" }
  name              = "/aws/vendedlogs/states/${var.name}-${each.key}"
  retention_in_days = var.log_retention_days
}

# Log delivery cannot be limited to one resource.
resource "aws_iam_role_policy" "deliver_logs" {
  for_each = aws_cloudwatch_log_group.express
  name     = "deliver-logs"
  role     = aws_iam_role.machine[each.key].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect = "Allow"
      Action = [
        "logs:CreateLogDelivery",
        "logs:CreateLogStream",
        "logs:PutLogEvents",
        "logs:GetLogDelivery",
        "logs:UpdateLogDelivery",
        "logs:DeleteLogDelivery",
        "logs:ListLogDeliveries",
        "logs:PutResourcePolicy",
        "logs:DescribeResourcePolicies",
        "logs:DescribeLogGroups",
      ]
      Resource = "*"
    }]
  })
}

resource "aws_sfn_state_machine" "this" {
  for_each   = local.machines
  name       = "${var.name}-${each.key}"
  type       = each.value.type
  role_arn   = aws_iam_role.machine[each.key].arn
  definition = templatefile(local.definitions[each.key], local.arns)
  depends_on = [aws_iam_role_policy.invoke, aws_iam_role_policy.deliver_logs]

  dynamic "logging_configuration" {
    for_each = each.value.type == "EXPRESS" ? [aws_cloudwatch_log_group.express[each.key].arn] : []
    content {
      level                  = "ERROR"
      include_execution_data = false
      log_destination        = "${logging_configuration.value}:*"
    }
  }
}
