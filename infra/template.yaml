AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: The stepwell example. Idle, it costs only its stored logs. The worker fleet is in fleet.yaml.

Parameters:
  Architecture:
    Type: String
    AllowedValues: [x86_64, arm64]
    Default: x86_64
  LogRetentionDays:
    Type: Number
    Default: 14

Globals:
  Function:
    CodeUri: ../functions
    Handler: bootstrap
    Runtime: provided.al2023
    Architectures: [!Ref Architecture]
    MemorySize: 128
    Timeout: 10
    LoggingConfig:
      LogGroup: !Ref FunctionLogs

Resources:
  Orders:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-orders
      DefinitionUri: order.asl.json
      DefinitionSubstitutions:
        ValidateOrder: !GetAtt ValidateOrder.Arn
        ApproveOrder: !GetAtt ApproveOrder.Arn
        CheckStock: !GetAtt CheckStock.Arn
        ChargeCard: !GetAtt ChargeCard.Arn
        RefundCard: !GetAtt RefundCard.Arn
        PackActivity: !GetAtt PackActivity.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt ValidateOrder.Arn
                - !GetAtt ApproveOrder.Arn
                - !GetAtt CheckStock.Arn
                - !GetAtt ChargeCard.Arn
                - !GetAtt RefundCard.Arn

  Quote:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-quote
      DefinitionUri: quote.asl.json
      DefinitionSubstitutions:
        ValidateOrder: !GetAtt ValidateOrder.Arn
      Type: EXPRESS
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt QuoteLogs.Arn}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt ValidateOrder.Arn
            # Log delivery cannot be limited to one resource.
            - Effect: Allow
              Action:
                - logs:CreateLogDelivery
                - logs:CreateLogStream
                - logs:PutLogEvents
                - logs:GetLogDelivery
                - logs:UpdateLogDelivery
                - logs:DeleteLogDelivery
                - logs:ListLogDeliveries
                - logs:PutResourcePolicy
                - logs:DescribeResourcePolicies
                - logs:DescribeLogGroups
              Resource: "*"

  HelloOnLambda:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-hello-lambda
      DefinitionUri: hello-lambda.asl.json
      DefinitionSubstitutions:
        HelloFunction: !GetAtt HelloFunction.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt HelloFunction.Arn

  HelloOnWorker:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-hello-activity
      DefinitionUri: hello-activity.asl.json
      DefinitionSubstitutions:
        HelloActivity: !GetAtt HelloActivity.Arn
      Role: !GetAtt PowerlessRole.Arn

  PackActivity:
    Type: AWS::StepFunctions::Activity
    Properties:
      Name: !Sub ${AWS::StackName}-pack

  HelloActivity:
    Type: AWS::StepFunctions::Activity
    Properties:
      Name: !Sub ${AWS::StackName}-hello

  HelloFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: hello}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-hello
      Role: !GetAtt FunctionRole.Arn

  ValidateOrder:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: validate-order}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-validate-order
      Role: !GetAtt FunctionRole.Arn

  ApproveOrder:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: approve-order}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-approve-order
      Role: !GetAtt ApproverRole.Arn

  CheckStock:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: check-stock}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-check-stock
      Role: !GetAtt FunctionRole.Arn

  ChargeCard:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: charge-card}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-charge-card
      Role: !GetAtt FunctionRole.Arn

  RefundCard:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: refund-card}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-refund-card
      Role: !GetAtt FunctionRole.Arn

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  QuoteLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/states/${AWS::StackName}-quote
      RetentionInDays: !Ref LogRetentionDays

  WriteFunctionLogs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt FunctionLogs.Arn

  FunctionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref WriteFunctionLogs]

  ApproverRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref WriteFunctionLogs]
      Policies:
        - PolicyName: answer-task-tokens
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # This action takes no resource: the token is the authority.
              - {Effect: Allow, Action: states:SendTaskSuccess, Resource: "*"}

  # Scheduling an activity needs no permission.
  PowerlessRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}

Outputs:
  Orders:
    Value: !Ref Orders
  Quote:
    Value: !Ref Quote
  HelloOnLambda:
    Value: !Ref HelloOnLambda
  HelloOnWorker:
    Value: !Ref HelloOnWorker
  PackActivity:
    Value: !Ref PackActivity
    Export: {Name: !Sub "${AWS::StackName}-PackActivity"}
  HelloActivity:
    Value: !Ref HelloActivity
    Export: {Name: !Sub "${AWS::StackName}-HelloActivity"}
