locals {
  packages = coalesce(var.packages, "${path.module}/../../target/lambda")

  # The placeholder that definitions use for each function, and its binary.
  functions = {
    HelloFunction = "hello"
    ValidateOrder = "validate-order"
    ApproveOrder  = "approve-order"
    CheckStock    = "check-stock"
    ChargeCard    = "charge-card"
    RefundCard    = "refund-card"
  }
}

data "aws_iam_policy_document" "trust" {
  for_each = toset(["lambda", "states"])

  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["${each.key}.amazonaws.com"]
    }
  }
}

resource "aws_cloudwatch_log_group" "function" {
  for_each          = local.functions
  name              = "/aws/lambda/${var.name}-${each.value}"
  retention_in_days = var.log_retention_days
}

resource "aws_iam_role" "function" {
  for_each           = local.functions
  name               = "${var.name}-function-${each.value}"
  assume_role_policy = data.aws_iam_policy_document.trust["lambda"].json
}

resource "aws_iam_role_policy" "write_logs" {
  for_each = local.functions
  name     = "write-logs"
  role     = aws_iam_role.function[each.key].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
      Resource = "${aws_cloudwatch_log_group.function[each.key].arn}:*"
    }]
  })
}

# This action takes no resource: the token is the authority.
resource "aws_iam_role_policy" "answer_task_tokens" {
  name = "answer-task-tokens"
  role = aws_iam_role.function["ApproveOrder"].id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "states:SendTaskSuccess", Resource = "*" }]
  })
}

resource "aws_lambda_function" "this" {
  for_each         = local.functions
  function_name    = "${var.name}-${each.value}"
  role             = aws_iam_role.function[each.key].arn
  runtime          = "provided.al2023"
  handler          = "bootstrap"
  architectures    = [var.architecture]
  memory_size      = 128
  timeout          = 10
  filename         = "${local.packages}/${each.value}/bootstrap.zip"
  source_code_hash = filebase64sha256("${local.packages}/${each.value}/bootstrap.zip")
  depends_on       = [aws_iam_role_policy.write_logs]
}
