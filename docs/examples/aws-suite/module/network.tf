locals {
  tags = { Project = var.name }
  subnets = {
    public-a  = { index = 0, zone = "us-east-1a", tier = "public" }
    public-b  = { index = 1, zone = "us-east-1b", tier = "public" }
    private-a = { index = 2, zone = "us-east-1a", tier = "private" }
    private-b = { index = 3, zone = "us-east-1b", tier = "private" }
  }
}

resource "aws_vpc" "main" {
  cidr_block = var.cidr_block
  tags       = merge(local.tags, { Name = var.name })
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_subnet" "main" {
  for_each          = local.subnets
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(var.cidr_block, 8, each.value.index)
  availability_zone = each.value.zone
  tags              = merge(local.tags, { Name = each.key })
}

resource "aws_route_table" "main" {
  for_each = toset(["public", "private"])
  vpc_id   = aws_vpc.main.id
  tags     = merge(local.tags, { Name = each.key })
}

resource "aws_route" "internet" {
  route_table_id         = aws_route_table.main["public"].id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_route_table_association" "main" {
  for_each       = local.subnets
  subnet_id      = aws_subnet.main[each.key].id
  route_table_id = aws_route_table.main[each.value.tier].id
}

resource "aws_security_group" "edge" {
  name   = "${var.name}-edge"
  vpc_id = aws_vpc.main.id

  dynamic "ingress" {
    for_each = [80, 443]
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["0.0.0.0/0"]
    }
  }
}

resource "aws_security_group" "services" {
  name   = "${var.name}-services"
  vpc_id = aws_vpc.main.id

  ingress {
    protocol        = "tcp"
    from_port       = 8080
    to_port         = 8080
    security_groups = [aws_security_group.edge.id]
  }
}
