"""The ATT&CK techniques that one account's trail can show. Administrators make these calls too, so they are leads."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Technique:
    tactic: str
    technique: str
    what: str
    calls: str
    pattern: str = ""
    """What the arguments must hold, as JSON in lower case with no quotes, backslashes or white space."""
    by_name: bool = False
    """Whether a call counts when the log has left out its arguments."""
    min_calls: int = 1
    """By one principal."""


ANYONE = r"principal:(\{aws:\[?)?\*"
AN_ACCOUNT = r"principal:(\{aws:\[?)?(arn:aws[\w-]*:iam::)?\d{12}"

# In the order in which the tactics are reported.
BY_TACTIC = {
    "defense evasion": [
        ("T1562.008", "changes what a trail records", "UpdateTrail PutEventSelectors UpdateEventDataStore"),
        (
            "T1562.008",
            "removes a log",
            """DeleteFlowLogs DeleteLogGroup DeleteLogStream DeleteResolverQueryLogConfig
            DisassociateResolverQueryLogConfig DeleteModelInvocationLoggingConfiguration""",
        ),
        (
            "T1562.008",
            "turns off a bucket's access log",
            "PutBucketLogging",
            r"bucketloggingstatus:\{(xmlns:[^,{}]*)?\}",
        ),
        (
            "T1562.008",
            "expires data within a week",
            "PutBucketLifecycle PutBucketLifecycleConfiguration PutRetentionPolicy",
            r"([{,]expiration:\{days|retentionindays):[1-7]\b",
        ),
        (
            "T1562.001",
            "removes or blinds a security service",
            """DeleteDetector DisableSecurityHub BatchDisableStandards StopConfigurationRecorder DeleteAnalyzer
            DisableMacie DeleteConfigurationRecorder DeleteDeliveryChannel DeleteConfigRule DeletePublishingDestination
            CreateIPSet UpdateIPSet DisassociateFromMasterAccount DisassociateFromAdministratorAccount DeleteGuardrail
            DeleteWebACL""",
        ),
        ("T1562.001", "turns off threat detection", "UpdateDetector", r"enable:false|status:disabled", True),
        (
            "T1562.007",
            "opens a port other than the web's to the internet",
            "AuthorizeSecurityGroupIngress ModifySecurityGroupRules",
            # A port that is not 80 or 443, or all of them, and the open range before the next rule's ports.
            r"(ipprotocol:-1|toport:(\d|[0-79]\d|8[1-9]|[0-35-9]\d\d|4[0-35-9]\d|44[0-24-9]|\d{4,5})\b)"
            r"([^t]|t[^o]|to[^p])*(0\.0\.0\.0/0|::/0)|(0\.0\.0\.0/0|::/0),[^{}]*toport:(22|3389|65535)\b",
        ),
        ("T1666", "leaves the organization's controls", "LeaveOrganization"),
        ("T1556.006", "removes a second factor", "DeactivateMFADevice DeleteVirtualMFADevice"),
        ("T1535", "turns on another region", "EnableRegion"),
    ],
    "exfiltration": [
        (
            "T1537",
            "shares a snapshot or an image",
            "ModifySnapshotAttribute ModifyImageAttribute ModifyDBSnapshotAttribute ModifyDBClusterSnapshotAttribute",
            r"add:\{items:\[\{|valuestoadd:\[[^\]]|operationtype:add",
            True,
        ),
        (
            "T1537",
            "another account copies a shared snapshot",
            "SharedSnapshotCopyInitiated SharedSnapshotVolumeCreated",
        ),
        ("T1537", "copies data elsewhere", "PutBucketReplication StartExportTask CreateInstanceExportTask ExportImage"),
        (
            "T1537",
            "opens data to anyone or to a named account",
            "PutBucketPolicy PutResourcePolicy SetRepositoryPolicy",
            rf"effect:allow,[^{{}}]*({ANYONE}|{AN_ACCOUNT})|({ANYONE}|{AN_ACCOUNT})[^{{]*effect:allow",
            True,
        ),
        (
            "T1530",
            "makes data public",
            "PutBucketAcl PutObjectAcl",
            r"allusers|authenticated-?(users|read)|public-read",
            True,
        ),
        ("T1530", "allows public buckets", "DeleteBucketPublicAccessBlock DeleteAccountPublicAccessBlock"),
        (
            "T1530",
            "allows public buckets",
            "PutBucketPublicAccessBlock PutAccountPublicAccessBlock",
            r"(acls|policy|buckets):false",
        ),
        (
            "T1530",
            "makes a database public",
            "ModifyDBInstance RestoreDBInstanceFromDBSnapshot",
            r"publiclyaccessible:true",
        ),
        ("T1020.001", "mirrors network traffic", "CreateTrafficMirrorSession"),
    ],
    "persistence": [
        ("T1136.003", "adds a user", "CreateUser"),
        (
            "T1098.001",
            "adds or changes credentials",
            "CreateAccessKey CreateLoginProfile UpdateLoginProfile CreateServiceSpecificCredential",
        ),
        ("T1098.001", "sets a database's main password", "ModifyDBInstance ModifyDBCluster", r"masteruserpassword:"),
        ("T1098.004", "adds an SSH key", "ImportKeyPair CreateKeyPair UploadSSHPublicKey"),
        ("T1098.003", "changes who may assume a role", "UpdateAssumeRolePolicy"),
        ("T1098.003", "adds a role for anyone or for a named account", "CreateRole", f"{ANYONE}|{AN_ACCOUNT}"),
        (
            "T1484.002",
            "trusts another identity provider",
            "CreateTrustAnchor CreateSAMLProvider UpdateSAMLProvider CreateOpenIDConnectProvider",
        ),
        ("T1546", "lets anyone or a named account call a function", "AddPermission", f"{ANYONE}|{AN_ACCOUNT}"),
        ("T1546", "lets anyone call a function", "CreateFunctionUrlConfig UpdateFunctionUrlConfig", r"authtype:none"),
        ("T1525", "replaces a function's code", "UpdateFunctionCode"),
        ("T1525", "adds a layer to a function", "UpdateFunctionConfiguration", r"layers:\[arn"),
    ],
    "credential access": [
        ("T1552", "reads an instance's password", "GetPasswordData"),
        ("T1550.001", "makes a token that outlives its key", "GetFederationToken"),
        ("T1555.006", "reads secrets in bulk", "BatchGetSecretValue"),
        (
            "T1555.006",
            "decrypts parameters in bulk",
            "GetParameters GetParametersByPath",
            r"withdecryption:true",
            False,
            3,
        ),
        ("T1555.006", "decrypts parameters in bulk", "GetParameter", r"withdecryption:true", False, 20),
        (
            "T1552.005",
            "reads instances' start-up scripts",
            "DescribeInstanceAttribute",
            r"attribute:userdata",
            False,
            3,
        ),
        (
            "T1552.005",
            "allows metadata requests with no token",
            "ModifyInstanceMetadataOptions",
            r"httptokens:optional",
        ),
    ],
    "execution": [
        (
            "T1651",
            "runs commands on an instance",
            "SendCommand StartSession SendSSHPublicKey SendSerialConsoleSSHPublicKey",
        ),
        ("T1651", "opens the serial console", "EnableSerialConsoleAccess"),
        ("T1059", "changes an instance's start-up script", "ModifyInstanceAttribute", r"userdata"),
        ("T1059", "changes a notebook's start-up script", "UpdateNotebookInstanceLifecycleConfig"),
        ("T1059", "changes a notebook's start-up script", "UpdateNotebookInstance", r"lifecycleconfigname:"),
    ],
    "privilege escalation": [
        (
            "T1098.003",
            "widens rights",
            """AttachUserPolicy AttachGroupPolicy AttachRolePolicy PutUserPolicy PutGroupPolicy PutRolePolicy
            AddUserToGroup CreatePolicyVersion SetDefaultPolicyVersion DeleteUserPermissionsBoundary
            DeleteRolePermissionsBoundary ReplaceIamInstanceProfileAssociation CreateAccountAssignment
            AssociateAccessPolicy""",
        ),
        (
            "T1098.003",
            "grants an administrator's rights",
            """AttachUserPolicy AttachGroupPolicy AttachRolePolicy PutUserPolicy PutGroupPolicy PutRolePolicy
            CreatePolicy CreatePolicyVersion""",
            r"policy/(administratoraccess|iamfullaccess)\b"
            r"|effect:allow,[^{}]*action:\[?(iam:)?\*|action:\[?(iam:)?\*[^{}]*effect:allow",
        ),
    ],
    "impact": [
        ("T1485", "disables or deletes a key", "ScheduleKeyDeletion DisableKey DeleteImportedKeyMaterial"),
        ("T1485", "deletes data in bulk", "DeleteObject", "", False, 50),
        (
            "T1485",
            "deletes data in bulk",
            "DeleteObjects DeleteBucket DeleteDBInstance DeleteDBCluster DeleteTable DeleteSecret",
            "",
            False,
            5,
        ),
        ("T1490", "deletes backups", "DeleteBackupVault DeleteRecoveryPoint"),
        (
            "T1490",
            "deletes backups",
            "DeleteSnapshot DeleteDBSnapshot DeleteDBClusterSnapshot DeregisterImage",
            "",
            False,
            5,
        ),
        ("T1490", "stops keeping old versions", "PutBucketVersioning", r"status:suspended"),
        (
            "T1486",
            "encrypts objects with the caller's own key",
            "CopyObject PutObject",
            r"encryption-customer-algorithm",
        ),
        (
            "T1496.001",
            "starts instances fit for mining",
            "RunInstances",
            r"instancetype:((p|g|inf|trn|dl)\d|[\w-]+\.(metal|(1[2-9]|[2-9]\d)xlarge))",
        ),
        (
            "T1496.004",
            "unlocks language models",
            "PutFoundationModelEntitlement PutUseCaseForModelAccess CreateFoundationModelAgreement",
        ),
        ("T1531", "locks users out", "DeleteLoginProfile DeleteAccessKey DeleteUser", "", False, 10),
        (
            "T1531",
            "closes the account or gives away a domain",
            "CloseAccount TransferDomainToAnotherAwsAccount DisableDomainTransferLock",
        ),
    ],
    "collection": [("T1113", "takes a picture of an instance's screen", "GetConsoleScreenshot")],
    "discovery": [
        ("T1087.004", "lists every identity and its rights", "GetAccountAuthorizationDetails GetCredentialReport"),
        ("T1526", "checks whether mail can be sent", "GetSendQuota GetAccountSendingEnabled"),
        ("T1526", "checks which language models can be used", "GetFoundationModelAvailability"),
    ],
}
TECHNIQUES = [Technique(tactic, *rule) for tactic, rules in BY_TACTIC.items() for rule in rules]
