data "aws_caller_identity" "current" {}

data "aws_iam_policy_document" "assume" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = ["ecs-tasks.amazonaws.com"]
    }
  }
}

resource "aws_dynamodb_table" "orders" {
  name         = "${var.name}-orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = var.table_key
  tags         = local.tags

  attribute {
    name = var.table_key
    type = "S"
  }

  point_in_time_recovery {
    enabled = false
  }
}

resource "aws_ssm_parameter" "api_token" {
  name  = "/${var.name}/api-token"
  type  = "SecureString"
  value = var.api_token
}

resource "aws_iam_policy" "read_orders" {
  name = "${var.name}-read-orders"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "dynamodb:GetItem", Resource = aws_dynamodb_table.orders.arn }]
  })
}

resource "aws_ecr_repository" "service" {
  for_each = var.services
  name     = "${var.name}/${each.key}"

  image_scanning_configuration {
    scan_on_push = true
  }
}

resource "aws_cloudwatch_log_group" "service" {
  for_each          = var.services
  name              = "/${var.name}/${each.key}"
  retention_in_days = var.log_days
}

resource "aws_iam_role" "service" {
  for_each           = var.services
  name               = "${var.name}-${each.key}"
  assume_role_policy = data.aws_iam_policy_document.assume.json
}

resource "aws_iam_role_policy" "logs" {
  for_each = var.services
  name     = "logs"
  role     = aws_iam_role.service[each.key].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "logs:PutLogEvents"
      Resource = "${aws_cloudwatch_log_group.service[each.key].arn}:*"
    }]
  })
}

resource "aws_iam_role_policy_attachment" "read_orders" {
  for_each   = var.services
  role       = aws_iam_role.service[each.key].name
  policy_arn = aws_iam_policy.read_orders.arn
}

resource "aws_sns_topic" "events" {
  for_each = var.services
  name     = "${var.name}-${each.key}"
}

resource "aws_cloudwatch_event_rule" "nightly" {
  for_each            = var.services
  name                = "${var.name}-${each.key}-nightly"
  schedule_expression = "rate(1 day)"
}

resource "aws_cloudwatch_event_target" "nightly" {
  for_each  = var.services
  target_id = "topic"
  rule      = aws_cloudwatch_event_rule.nightly[each.key].name
  arn       = aws_sns_topic.events[each.key].arn
}

output "account_id" {
  value = data.aws_caller_identity.current.account_id
}

output "vpc_id" {
  value = aws_vpc.main.id
}

output "topics" {
  value = { for service, topic in aws_sns_topic.events : service => topic.arn }
}
