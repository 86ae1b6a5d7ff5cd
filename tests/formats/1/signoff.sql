BEGIN TRANSACTION;
CREATE TABLE signoff_actions (
	first_seq BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	targets BIGINT NOT NULL, 
	item BIGINT NOT NULL, 
	attempt BIGINT NOT NULL, 
	checks BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	risk DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	valid_until DOUBLE, 
	due_at DOUBLE, 
	counted_at DOUBLE, 
	approved_at DOUBLE, 
	consumed_at DOUBLE, 
	ended_at DOUBLE, 
	erased_at DOUBLE, 
	vouched BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	state TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	agent TEXT, 
	tool_version TEXT, 
	code TEXT, 
	detail TEXT, 
	note TEXT, 
	warnings TEXT NOT NULL, 
	call_key TEXT, 
	live_key TEXT, 
	input_hash TEXT, 
	args_hash TEXT, 
	tool_call_id TEXT, 
	trace_id TEXT, 
	link TEXT, 
	previous_id TEXT, 
	next_id TEXT, 
	editors TEXT NOT NULL, 
	purpose TEXT, 
	amends_id TEXT, 
	plan_hash TEXT, 
	policy_version TEXT, 
	tier TEXT, 
	terms_json TEXT, 
	summary TEXT, 
	gist TEXT, 
	amount TEXT, 
	currency TEXT, 
	batch TEXT, 
	idempotency_key TEXT, 
	effect_key TEXT, 
	twin_seen TEXT, 
	waiver TEXT, 
	question_id TEXT, 
	operation_id TEXT, 
	result TEXT, 
	attention TEXT, 
	hosted TEXT, 
	traceparent TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,1,0,1896048000.0,8.3,1896048900.0,1896048900.0,NULL,1896048000.0,1896048000.0,1896048000.0,1896048000.0,NULL,1,'act_66385cf26a3dce67bdd1d42','default','ticket-1','alice','tag','succeeded','agent',NULL,'050ee186a84e',NULL,NULL,NULL,'[]',NULL,NULL,'144d50e14f1e9598c8ffe957e648a58cfaac9dc1','6d47d6317535200edff8567af1459b491c371892',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'326ee8cbb4305eafb52788a02a50dff2f6adeffed0da1bd3bf125112b01520e9','44136fa355b3678a','L1','{"seats": [], "confirmer": null, "barred": [], "execute_within": 900.0, "backups": [], "backup_after": null, "widened": false}','Tag an order.',NULL,NULL,NULL,NULL,'signoff-66385cf26a3dce67bdd1d42','85a5e290a739babcd280af97d43814ebff6c9020',NULL,NULL,NULL,NULL,'"new"',NULL,NULL,NULL);
INSERT INTO "signoff_actions" VALUES(5,0,1,1,0,1,0,1896048000.0,56.9,1896048960.0,1896050700.0,NULL,1896048060.0,1896048060.0,1896048060.0,1896048060.0,NULL,1,'act_66385cf2b66d99d2b68be9d','default','ticket-1','alice','refund','succeeded','agent',NULL,'70e38cca5899',NULL,NULL,NULL,'[]','refund','key:refund','f209d3b72ff68aa31681f06fc16a8b42098ced27','d4261095bc2712b917ef75e03fe00d7dca4f7c3a',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','44136fa355b3678a','L3','{"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}','Refund 128.00 CNY on A1',NULL,'128.00','CNY',NULL,'signoff-66385cf2b66d99d2b68be9d','e2a297d88bc384e666931ea2970e31435cdaf283',NULL,NULL,NULL,NULL,'{"refunded": "128.00"}',NULL,NULL,NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048060.0,33.3,1896049860.0,1896050760.0,NULL,NULL,NULL,NULL,1896048060.0,NULL,1,'act_66385cf2fe9bf8cddaad556','default','ticket-2','alice','email','rejected','agent',NULL,'7fe784522a87','rejected','{"say": "{by} said: {reason}", "with": {"by": "bob", "reason": "Wrong customer."}}',NULL,'[]',NULL,'same:7fe784522a87:f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40','f399273ad45a105efe497d27e0b9cf1f7ec47e40',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'fb870aebf4ea6bb4672b4fb03f0cc7f25d696001eff34c6d8b7085885936e9cb','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: li@example.com',NULL,NULL,NULL,'signoff-66385cf2fe9bf8cddaad556','b32680867e9f947c10896c14b092085779ae58c7',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_actions" VALUES(5,0,1,0,0,1,0,1896048060.0,33.3,1896048960.0,1896050760.0,NULL,1896048060.0,1896048060.0,1896048060.0,1896048060.0,NULL,1,'act_66385cf3240ec326c4e4eef','default','ticket-2','alice','email','succeeded','agent',NULL,'7fe784522a87',NULL,NULL,NULL,'[]',NULL,NULL,'97d2d5aa2e242fc8af17d28a72e8463105dcfbc2','97d2d5aa2e242fc8af17d28a72e8463105dcfbc2',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Send an email.','body: Hello · to: wu@example.com',NULL,NULL,NULL,'signoff-66385cf3240ec326c4e4eef','c2dad69782ec1a9239ff89f0f6531b92a86fb205',NULL,NULL,NULL,NULL,'"sent"',NULL,NULL,NULL);
INSERT INTO "signoff_actions" VALUES(1,0,1,0,0,0,0,1896048060.0,33.3,1896049860.0,1896050760.0,1896048960.0,1896048060.0,NULL,NULL,NULL,NULL,1,'act_66385cf353bac27ae7015b9','default','ticket-3','alice','connect','awaiting_approval','agent',NULL,'1156f1310a5f',NULL,NULL,NULL,'[]','waits','key:waits','ebbd2d00bf4ccde06ea36623f2dac96ee39152eb','ebbd2d00bf4ccde06ea36623f2dac96ee39152eb',NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'913b63ce140c09e11202b9c015f6598c96170e45cba0fcf86811cab04133d51a','44136fa355b3678a','L2','{"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}','Connect to a host.','host: db · password: ••••••',NULL,NULL,NULL,'signoff-66385cf353bac27ae7015b9','9cfc8e6baadd705dbc1219582656da5f2bcb9733',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE signoff_attempts (
	item BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	action_id TEXT NOT NULL, 
	executor TEXT NOT NULL, 
	outcome TEXT, 
	detail TEXT, 
	PRIMARY KEY (action_id, item, number)
);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048000.0,1896048000.0,'act_66385cf26a3dce67bdd1d42','host:29850','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048060.0,1896048060.0,'act_66385cf2b66d99d2b68be9d','host:29850','applied',NULL);
INSERT INTO "signoff_attempts" VALUES(0,1,1896048060.0,1896048060.0,'act_66385cf3240ec326c4e4eef','host:29850','applied',NULL);
CREATE TABLE signoff_channels (
	created_at DOUBLE NOT NULL, 
	sent_at DOUBLE, 
	disabled BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	routing TEXT NOT NULL, 
	problem TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_contacts (
	channel_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	address TEXT NOT NULL, 
	PRIMARY KEY (channel_id, person)
);
CREATE TABLE signoff_deliveries (
	seq BIGINT NOT NULL, 
	failures BIGINT NOT NULL, 
	due_at DOUBLE, 
	sent_at DOUBLE, 
	urgent BOOLEAN NOT NULL, 
	id TEXT NOT NULL, 
	channel_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	people TEXT NOT NULL, 
	person TEXT, 
	action_id TEXT, 
	problem TEXT, 
	copy TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_effects (
	"key" TEXT NOT NULL, 
	holder TEXT, 
	applied TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "signoff_effects" VALUES('85a5e290a739babcd280af97d43814ebff6c9020',NULL,'act_66385cf26a3dce67bdd1d42');
INSERT INTO "signoff_effects" VALUES('e2a297d88bc384e666931ea2970e31435cdaf283',NULL,'act_66385cf2b66d99d2b68be9d');
INSERT INTO "signoff_effects" VALUES('c2dad69782ec1a9239ff89f0f6531b92a86fb205',NULL,'act_66385cf3240ec326c4e4eef');
CREATE TABLE signoff_events (
	seq BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	notice_at DOUBLE, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	layer TEXT NOT NULL, 
	who TEXT NOT NULL, 
	action_id TEXT, 
	plan_hash TEXT, 
	salt TEXT, 
	payload TEXT, 
	commitment TEXT NOT NULL, 
	link TEXT NOT NULL, 
	PRIMARY KEY (tenant, task_id, seq)
);
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'ca72f660c85fa4df7efde9b78fe28f74','{"person": "bob", "roles": ["approver"]}','3ea56d8b561442aa1c8f7d1ecd26175438df646be80afa47ba0fe070f6da5ee5','ba097a0948e0a5776c28b0d09d9a3a1d57d2a07094bf4a50fd94d6379b71570d');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','','person.added','decision','signoff',NULL,NULL,'c62d58b083c88f91ade04ebdea13114d','{"person": "sue", "roles": ["supervisor"]}','0b4ef05fe70135e04f069eb30faa9e83ff9a15e6fcfcd7d92d1184d423b7cc0d','c5e2f74236a85d83189c032db3190a62be4509479167bf60e6c083d89fdc15f4');
INSERT INTO "signoff_events" VALUES(1,1896048000.0,NULL,'default','ticket-1','action.proposed','intent','agent','act_66385cf26a3dce67bdd1d42','326ee8cbb4305eafb52788a02a50dff2f6adeffed0da1bd3bf125112b01520e9','2a8d220665311c8e27b773a72359f385','{"tool": "tag", "actor": "alice", "tier": "L1", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as reversible: L1."], "terms": {"seats": [], "confirmer": null, "barred": [], "execute_within": 900.0, "backups": [], "backup_after": null, "widened": false}}','ae661c5c307b0b73be9c0c3e76e179819cb2089336bf16637905c9aa943c351e','37f0cbb7943ecf30d378552d9fb1b9277fec0423ad7bbe3814c9be6896e01603');
INSERT INTO "signoff_events" VALUES(2,1896048000.0,NULL,'default','ticket-1','action.approved','decision','policy','act_66385cf26a3dce67bdd1d42','326ee8cbb4305eafb52788a02a50dff2f6adeffed0da1bd3bf125112b01520e9','6986bff47c796e3acf8f338e094b5975','{"execute_by": 1896048900.0}','b688a180df522f416e03221a9ba91979fccd7a78efcb77441c4d0121db708c79','5b5cb0b081ed4a71874914d61853ffefe95a9caa4a9893e52c3949049d422359');
INSERT INTO "signoff_events" VALUES(3,1896048000.0,NULL,'default','ticket-1','action.executing','execution','executor:host:29850','act_66385cf26a3dce67bdd1d42','326ee8cbb4305eafb52788a02a50dff2f6adeffed0da1bd3bf125112b01520e9','c082fbe3a61b00ba7d73cc8c0154f819','{"item": 0, "attempt": 1, "idempotency_key": "signoff-66385cf26a3dce67bdd1d42"}','4511683f15750ac792dee74a8de6c949ff8ef899b037400646dc4e7c202e6206','0cb8b3b5a9c08d37b9b7581e50861eb44388866fa8c0b1e6cc53ec936e26aaf9');
INSERT INTO "signoff_events" VALUES(4,1896048000.0,1896048000.0,'default','ticket-1','action.succeeded','outcome','executor:host:29850','act_66385cf26a3dce67bdd1d42','326ee8cbb4305eafb52788a02a50dff2f6adeffed0da1bd3bf125112b01520e9','905c81e4e68705decf0458ecfff806d5','{}','11cb589ddfb766e07125f4f6e8c1ee9014bd9a5b0781ce92b809723e4e4debdf','cfc59ffdc60a2450ad66537cd69d3275e265ac1a4d415a223d2593c82a327a37');
INSERT INTO "signoff_events" VALUES(5,1896048000.0,NULL,'default','ticket-1','action.proposed','intent','agent','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','89c7b4f0582bc967b5064e65755c2be9','{"tool": "refund", "actor": "alice", "key": "refund", "tier": "L3", "policy_version": "44136fa355b3678a", "reasons": ["It moves 128.00 CNY: L3."], "terms": {"seats": ["approver", "supervisor"], "confirmer": null, "barred": ["alice"], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 600.0, "widened": false}}','0925bb76d00ff9e34991bc94ff9443cb8c7c20c09d1332617fd45643bb50691c','784fbb9f2cb710164646c118b3097a97c15bdcd6423054a89e473b7cabbe849a');
INSERT INTO "signoff_events" VALUES(6,1896048000.0,1896048000.0,'default','ticket-1','action.awaiting_approval','intent','policy','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','10cd2d9354c77825449dce9e5b0660f8','{"decide_by": 1896049800.0}','3c9afbd4909fa4c856d6d46dd766c3c6152217a2b351510945530e2b99d593e4','c80037233a9e5ebdd1dc1e631b7a532e4655aaaf5556ba80bfc06f4a157e0830');
INSERT INTO "signoff_events" VALUES(7,1896048060.0,NULL,'default','ticket-1','vote.approve','decision','person:bob','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','697af6b660ec978a05e1794e4ded9dfb','{"subject": "plan", "roles": ["approver"], "channel": "library"}','853343bb068ddae2219693c3bff1a9f4f58c1a21ab8044fd7848974af93b43d0','b51bb1f80532d1613e02d213b138003be135aa576204b972143f87f0f5320fbf');
INSERT INTO "signoff_events" VALUES(8,1896048060.0,NULL,'default','ticket-1','vote.approve','decision','person:sue','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','ee277757bf264fad35e4b8b7dee009f4','{"subject": "plan", "roles": ["supervisor"], "channel": "library"}','75e403f15e7a9dfd39f562754938982088d99a88dddac0957eaf14a356e6c9da','25e6c415f5330b0f173de3ee1e6f32bab65a5e4c430c71e60a5516ad46b72ab9');
INSERT INTO "signoff_events" VALUES(9,1896048060.0,1896048060.0,'default','ticket-1','action.approved','decision','person:sue','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','d677e45b59da94ddc471a0d1c222ae3e','{"execute_by": 1896048960.0, "seating": ["bob", "sue"], "roles": {"bob": ["approver"], "sue": ["supervisor"]}}','9fd418a9b294b6d43146a90344ffc0526cf988bc6fec6b3e8661bd678fb1328a','8b900f32c91dab7badf5d4968e7359b85da7a0be4081c0dc11ad2732f15cbab4');
INSERT INTO "signoff_events" VALUES(10,1896048060.0,NULL,'default','ticket-1','action.executing','execution','executor:host:29850','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','7ae17034ee176c372f89693d50690c30','{"item": 0, "attempt": 1, "idempotency_key": "signoff-66385cf2b66d99d2b68be9d"}','7efb05b9f0557ae8b7dbaf96410aa9cfa3b2414cca695d53cdeb7e0026ba16fb','04709bdbb0c7d0b3ea1ce20ef7ef7f1b622875adff5fe14a00c6722ddac3f889');
INSERT INTO "signoff_events" VALUES(11,1896048060.0,1896048060.0,'default','ticket-1','action.succeeded','outcome','executor:host:29850','act_66385cf2b66d99d2b68be9d','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','bd911537117efbfb354f478250edb9ca','{}','10ee8ff4297e1e9727e382f2eebdd95e7081f7fcc11e706240d25b6b27873db5','1734ebe63280fc6d63b3f5038f31b151d0f1461f6ac97475d63936ac574d7838');
INSERT INTO "signoff_events" VALUES(1,1896048060.0,NULL,'default','ticket-2','action.proposed','intent','agent','act_66385cf2fe9bf8cddaad556','fb870aebf4ea6bb4672b4fb03f0cc7f25d696001eff34c6d8b7085885936e9cb','8e7c4bbc75642042ec712454fd42ff08','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','4f603c0538a11063fa5aa223e0b9a49ec7c0c68dbb536d4b17f41b472d44c5ca','6087b41368a41f65dee6eb57ddf1a1a53a6261d72fc0e39d38dc0a2148d41001');
INSERT INTO "signoff_events" VALUES(2,1896048060.0,1896048060.0,'default','ticket-2','action.awaiting_approval','intent','policy','act_66385cf2fe9bf8cddaad556','fb870aebf4ea6bb4672b4fb03f0cc7f25d696001eff34c6d8b7085885936e9cb','66054924d6a7870a7f47f7bfc4bd12e6','{"decide_by": 1896049860.0}','02a018a6ffefa9c206278cfb86f66ed502b1122463574051c529fbc095a76941','34d95c31c358aa368f40cc93310f5a420f1ba2a580281bca8e4fb1a0f15d9426');
INSERT INTO "signoff_events" VALUES(3,1896048060.0,NULL,'default','ticket-2','vote.reject','decision','person:bob','act_66385cf2fe9bf8cddaad556','fb870aebf4ea6bb4672b4fb03f0cc7f25d696001eff34c6d8b7085885936e9cb','a05df32209882d0e1e4767d45608c2a2','{"subject": "plan", "roles": ["approver"], "channel": "library", "reason": "Wrong customer."}','70a1e413d09567dcb77a353f111e7c3e32721ffa2b3e0bf1e2e6e3ad3d674d94','07809f37d16b343cce82b3d7234118db7f840d688abc774f5e76f7078ed79174');
INSERT INTO "signoff_events" VALUES(4,1896048060.0,1896048060.0,'default','ticket-2','action.rejected','decision','person:bob','act_66385cf2fe9bf8cddaad556','fb870aebf4ea6bb4672b4fb03f0cc7f25d696001eff34c6d8b7085885936e9cb','5bb5c06e970da25aee54531e805baae6','{"code": "rejected", "detail": "bob said: Wrong customer."}','afeda8cc9e7765ad801201e7bef2b16a31af9bc782995e92b172d4bba220c3ee','711c5859a4c844b80cd802510dc335d42a08ef4295d8606e2e446b5fab547fc3');
INSERT INTO "signoff_events" VALUES(5,1896048060.0,NULL,'default','ticket-2','action.proposed','intent','agent','act_66385cf3240ec326c4e4eef','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','e6184fe9c06317a8d2a5d52677b2b0e4','{"tool": "email", "actor": "alice", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','2bc595e4d1ba7f01c1c2d4efc3916ac31688d6fea8685c1dc1dbd9ef8d9d2e55','20499eaf68ed690e1429a55e805f03d0b2ddfe49981e18e66c3618a4c773421d');
INSERT INTO "signoff_events" VALUES(6,1896048060.0,1896048060.0,'default','ticket-2','action.awaiting_approval','intent','policy','act_66385cf3240ec326c4e4eef','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','884ea6d4313461fd6878c3e8ccdb4269','{"decide_by": 1896049860.0}','f8e1384e4c74353107051ddad02089b93d7d2d3637e0f205a98f580c7ba577a1','30f9442d755b00229286df4184aac96bdc3ef7fd0de9604f4c9d47670038114e');
INSERT INTO "signoff_events" VALUES(7,1896048060.0,NULL,'default','ticket-2','vote.approve','decision','person:bob','act_66385cf3240ec326c4e4eef','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','f0c17b55f99cc786d081291cdcee38a3','{"subject": "plan", "roles": ["approver"], "channel": "library"}','5501a5dbb008d503507318918978bf4d862549cee2961d10e2d26ba6f8a13b11','02ecb26970827ada459eac7202a178b9d0de87f1c163139d8fe2a3fdd1c006c9');
INSERT INTO "signoff_events" VALUES(8,1896048060.0,1896048060.0,'default','ticket-2','action.approved','decision','person:bob','act_66385cf3240ec326c4e4eef','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','1eea3d3fa848b59a0185438022919e91','{"execute_by": 1896048960.0, "seating": ["bob"], "roles": {"bob": ["approver"]}}','47e1944f225dcbe523f9341c950b4347d2b6997ad9468a4c98799f9ebe95a839','ee57bcc8e7ef4f9702f96796e1e9697f51e05cdc9f52494d5677ca1163dda97c');
INSERT INTO "signoff_events" VALUES(9,1896048060.0,NULL,'default','ticket-2','action.executing','execution','executor:host:29850','act_66385cf3240ec326c4e4eef','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','d6fe3bd39a2678173755b4d2e476bab3','{"item": 0, "attempt": 1, "idempotency_key": "signoff-66385cf3240ec326c4e4eef"}','96e3089bf99d4a345a9a21206ddc10cbc4068913364e4c39c00267b25c7ab69d','6d470876268ed8947a2bef97a1c03193c014e70ca6650ca50469691ca44de9df');
INSERT INTO "signoff_events" VALUES(10,1896048060.0,1896048060.0,'default','ticket-2','action.succeeded','outcome','executor:host:29850','act_66385cf3240ec326c4e4eef','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','9bb30a0449b6b57596ed99dc82d99aa7','{}','9f446931fd3ffe61d5e429fede6ebc28b689b363adbe69587db07482c19770ff','c966846b5f2d911f17fba0d9da86e708c2bcb4d7f32eab8bf4b0fd5123e4ea3f');
INSERT INTO "signoff_events" VALUES(1,1896048060.0,NULL,'default','ticket-3','action.proposed','intent','agent','act_66385cf353bac27ae7015b9','913b63ce140c09e11202b9c015f6598c96170e45cba0fcf86811cab04133d51a','4a72b1b2e4ed98ad4ebc7f57a2ec3f31','{"tool": "connect", "actor": "alice", "key": "waits", "tier": "L2", "policy_version": "44136fa355b3678a", "reasons": ["The tool is declared as external: L2."], "terms": {"seats": ["approver"], "confirmer": "alice", "barred": [], "execute_within": 900.0, "backups": ["supervisor"], "backup_after": 900.0, "widened": false}}','883b5f8660c01bb5f4c57250045565ab01a971c2410de023b996637fba23039d','ce1c2aedfa859bb5670621939c91b4fe5dd34da3187f441dfbf3dbef8b4b80c2');
INSERT INTO "signoff_events" VALUES(2,1896048060.0,1896048060.0,'default','ticket-3','action.awaiting_approval','intent','policy','act_66385cf353bac27ae7015b9','913b63ce140c09e11202b9c015f6598c96170e45cba0fcf86811cab04133d51a','7b054f0d9e889ab9a41b20ec215fdf5c','{"decide_by": 1896049860.0}','6666638f06367dffe18e88690fa8b43a0464a5df91c1592ccaf56c3d0e033e6a','937fe4bde5652ee31415838f745409c79f89de37b49fd4854eacedaea2bebf84');
INSERT INTO "signoff_events" VALUES(3,1896048060.0,1896048060.0,'default','ticket-3','question.asked','intent','agent',NULL,NULL,'098f3a98b1826f827a8931ea4a8c6dc3','{"question": "qst_66385cf376e215ebe7c8105", "kind": "clarification", "text": "Which day?", "until": 1896134460.0, "options": ["Monday", "Tuesday"], "fills": {}, "candidates": [], "steps": [], "roles_needed": []}','981dd113fa7f153686174f1dcb8c8703642d9c8d5ad935fa0838fef17c9b81ca','0dc74edd13bd8d507df875dd6ec9972c5a3898f138cd96df71cc78b8213a44d2');
CREATE TABLE signoff_grants (
	epoch BIGINT NOT NULL, 
	uses BIGINT NOT NULL, 
	used BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	revoked_at DOUBLE, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	condition TEXT NOT NULL, 
	person TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_items (
	item BIGINT NOT NULL, 
	action_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	detail TEXT, 
	result TEXT, 
	operation_id TEXT, 
	versions TEXT, 
	PRIMARY KEY (action_id, item)
);
CREATE TABLE signoff_logins (
	failures BIGINT NOT NULL, 
	locked_until DOUBLE, 
	tenant TEXT NOT NULL, 
	person TEXT NOT NULL, 
	password TEXT, 
	identity TEXT, 
	PRIMARY KEY (tenant, person)
);
CREATE TABLE signoff_people (
	away_until DOUBLE, 
	disabled BOOLEAN NOT NULL, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	roles_json TEXT NOT NULL, 
	delegate TEXT, 
	covers TEXT, 
	on_call TEXT, 
	PRIMARY KEY (tenant, id)
);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','bob','["approver"]',NULL,NULL,NULL);
INSERT INTO "signoff_people" VALUES(NULL,0,'default','sue','["supervisor"]',NULL,NULL,NULL);
CREATE TABLE signoff_plans (
	action_id TEXT NOT NULL, 
	envelope TEXT NOT NULL, 
	sealed TEXT, 
	PRIMARY KEY (action_id)
);
INSERT INTO "signoff_plans" VALUES('act_66385cf26a3dce67bdd1d42','{"args":{"label":"new","order_id":"A1"},"head":{"action":"act_66385cf26a3dce67bdd1d42","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["reversible"],"dedupes_for":null,"effects":["reversible"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66385cf26a3dce67bdd1d42","nonce":"d0c223a055c4d123eda9736c6a69d345","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L1","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"reversible","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":true,"schema":"80e35050f6e3522817d8d98cda6aec0b","task":"ticket-1","tenant":"default","terms":{"backup_after":null,"backups":[],"barred":[],"confirmer":null,"execute_within":900,"seats":[],"widened":false},"tier":"L1","tool":"tag","tool_version":"050ee186a84e","valid_until":"2030-01-31T00:15:00.000000Z"},"preview":{"summary":"Tag an order.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66385cf2b66d99d2b68be9d','{"args":{"amount":"128.00","order_id":"A1"},"head":{"action":"act_66385cf2b66d99d2b68be9d","actor":"alice","batch":null,"compensation":null,"computed":true,"declared":["money"],"dedupes_for":null,"effects":["money"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66385cf2b66d99d2b68be9d","nonce":"98281a6cdf4e13fe3538dfd0cf1efd1d","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:00:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L3","why":{"say":"It moves {amount}","with":{"amount":"128.00 CNY"}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"0ee1d699b44289df4db74fb9bdbb739d","task":"ticket-1","tenant":"default","terms":{"backup_after":600,"backups":["supervisor"],"barred":["alice"],"confirmer":null,"execute_within":900,"seats":["approver","supervisor"],"widened":false},"tier":"L3","tool":"refund","tool_version":"70e38cca5899","valid_until":"2030-01-31T00:45:00.000000Z"},"preview":{"amount":{"amount":"128.00","currency":"CNY"},"summary":"Refund 128.00 CNY on A1","targets":[{"id":"A1","type":"order","version":1}]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66385cf2fe9bf8cddaad556','{"args":{"body":"Hello","to":"li@example.com"},"head":{"action":"act_66385cf2fe9bf8cddaad556","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66385cf2fe9bf8cddaad556","nonce":"4d3a1afcb58cef04c9c0b7b17ab3ae2a","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"ticket-2","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66385cf3240ec326c4e4eef','{"args":{"body":"Hello","to":"wu@example.com"},"head":{"action":"act_66385cf3240ec326c4e4eef","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":"Call 李娜 back","idempotency_key":"signoff-66385cf3240ec326c4e4eef","nonce":"38f84687bf2b6287b2d78fc631092881","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"2734ed591a7df5fecd4fc9a74ea4eef6","task":"ticket-2","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"email","tool_version":"7fe784522a87","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Send an email.","targets":[]}}',NULL);
INSERT INTO "signoff_plans" VALUES('act_66385cf353bac27ae7015b9','{"args":{"host":"db","password":"••••••"},"head":{"action":"act_66385cf353bac27ae7015b9","actor":"alice","batch":null,"compensation":null,"computed":false,"declared":["external"],"dedupes_for":null,"effects":["external"],"evidence":{},"format":1,"goal":null,"idempotency_key":"signoff-66385cf353bac27ae7015b9","nonce":"128a0e0da01bbd09a6df7d8363869679","policy_version":"44136fa355b3678a","read_at":"2030-01-31T00:01:00.000000Z","reasons":[{"say":"{why}: {tier}.","with":{"tier":"L2","why":{"say":"The tool is declared as {effects}","with":{"effects":{"say":"external","with":{}}}}}}],"reconciler":false,"requires_role":null,"reversible":false,"schema":"26808301d686f5cb44db6bbdaa5579cc","sealed":"0bcc344a571868b22bbb2a52e281b806f907aa2e3c0c439766776901492918bd","secrets":[["password"]],"task":"ticket-3","tenant":"default","terms":{"backup_after":900,"backups":["supervisor"],"barred":[],"confirmer":"alice","execute_within":900,"seats":["approver"],"widened":false},"tier":"L2","tool":"connect","tool_version":"1156f1310a5f","valid_until":"2030-01-31T00:46:00.000000Z"},"preview":{"summary":"Connect to a host.","targets":[]}}','M0ZuJF9DchLLWhCTT7RDJErmpq1GedQOhu93ZwYeQI3dpb6tbTo1Dq7f0ffsnAoNSXdLHECVu7yeFYbr2vJyBDnh9hdwzfkg78ee1z6U0upYe3Hs3wmmYos=');
CREATE TABLE signoff_policies (
	version TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (version)
);
CREATE TABLE signoff_questions (
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	text TEXT NOT NULL, 
	asked_by TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	body TEXT NOT NULL, 
	to_role TEXT, 
	sealed TEXT, 
	action_id TEXT, 
	call_key TEXT, 
	live_key TEXT, 
	input_hash TEXT, 
	code TEXT, 
	answer TEXT, 
	answered_by TEXT, 
	adopted_id TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "signoff_questions" VALUES(1896048060.0,1896134460.0,NULL,'qst_66385cf376e215ebe7c8105','default','ticket-3','clarification','open','Which day?','agent','alice','{"options": ["Monday", "Tuesday"], "form": null, "fills": {}, "category": null, "evidence": null, "candidates": [], "steps": [], "roles_needed": []}',NULL,NULL,NULL,'day','key:day','52518ab1443c5a146f7600855fffb2ac9e2d376b',NULL,NULL,NULL,NULL);
CREATE TABLE signoff_requests (
	tenant TEXT NOT NULL, 
	task_id TEXT NOT NULL, 
	id TEXT NOT NULL, 
	subject_id TEXT NOT NULL, 
	input_hash TEXT, 
	PRIMARY KEY (tenant, task_id, id)
);
CREATE TABLE signoff_reviews (
	at DOUBLE NOT NULL, 
	reviewed_at DOUBLE, 
	action_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	person TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	reviewers TEXT NOT NULL, 
	reviewed_by TEXT, 
	finding TEXT, 
	PRIMARY KEY (action_id)
);
CREATE TABLE signoff_schemas (
	digest TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "signoff_schemas" VALUES('80e35050f6e3522817d8d98cda6aec0b','{"additionalProperties": false, "properties": {"order_id": {"title": "Order Id", "type": "string"}, "label": {"default": "new", "title": "Label", "type": "string"}}, "required": ["order_id"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('0ee1d699b44289df4db74fb9bdbb739d','{"additionalProperties": false, "properties": {"order_id": {"title": "Order Id", "type": "string"}, "amount": {"anyOf": [{"type": "number"}, {"type": "string"}], "title": "Amount"}}, "required": ["order_id", "amount"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('2734ed591a7df5fecd4fc9a74ea4eef6','{"additionalProperties": false, "properties": {"to": {"title": "To", "type": "string"}, "body": {"title": "Body", "type": "string"}}, "required": ["to", "body"], "type": "object"}');
INSERT INTO "signoff_schemas" VALUES('26808301d686f5cb44db6bbdaa5579cc','{"additionalProperties": false, "properties": {"host": {"title": "Host", "type": "string"}, "password": {"title": "Password", "type": "string", "writeOnly": true}}, "required": ["host", "password"], "type": "object"}');
CREATE TABLE signoff_settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "signoff_settings" VALUES('key','09c677e7b860558bc7bf9c3827662b52');
CREATE TABLE signoff_sightings (
	at DOUBLE NOT NULL, 
	action_id TEXT NOT NULL, 
	person TEXT NOT NULL, 
	PRIMARY KEY (action_id, person)
);
CREATE TABLE signoff_tasks (
	chain_length BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	taken_at_seq BIGINT, 
	rejections BIGINT NOT NULL, 
	resume_failures BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	lease_until DOUBLE, 
	resume_at DOUBLE, 
	vouched BOOLEAN NOT NULL, 
	woken BOOLEAN NOT NULL, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	chain_head TEXT NOT NULL, 
	agent TEXT, 
	goal TEXT, 
	parent_id TEXT, 
	control TEXT NOT NULL, 
	holder TEXT, 
	lease_id TEXT, 
	brief TEXT, 
	cause TEXT, 
	checkpoint TEXT, 
	resume TEXT, 
	resumer TEXT, 
	PRIMARY KEY (tenant, id)
);
INSERT INTO "signoff_tasks" VALUES(2,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','','','c5e2f74236a85d83189c032db3190a62be4509479167bf60e6c083d89fdc15f4',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(11,0,NULL,0,0,1896048000.0,NULL,NULL,1,0,'default','ticket-1','alice','1734ebe63280fc6d63b3f5038f31b151d0f1461f6ac97475d63936ac574d7838',NULL,'Call 李娜 back',NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(10,0,NULL,0,0,1896048060.0,NULL,NULL,1,0,'default','ticket-2','alice','c966846b5f2d911f17fba0d9da86e708c2bcb4d7f32eab8bf4b0fd5123e4ea3f',NULL,'Call 李娜 back',NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "signoff_tasks" VALUES(3,0,NULL,0,0,1896048060.0,NULL,NULL,1,0,'default','ticket-3','alice','0dc74edd13bd8d507df875dd6ec9972c5a3898f138cd96df71cc78b8213a44d2',NULL,NULL,NULL,'agent',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE signoff_tokens (
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	revoked_at DOUBLE, 
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE signoff_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT signoff_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "signoff_version" VALUES('0001');
CREATE TABLE signoff_votes (
	at DOUBLE NOT NULL, 
	approve BOOLEAN NOT NULL, 
	action_id TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	person TEXT NOT NULL, 
	plan_hash TEXT NOT NULL, 
	roles TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	reason TEXT, 
	stands_for TEXT, 
	PRIMARY KEY (action_id, subject, person)
);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_66385cf2b66d99d2b68be9d','plan','bob','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','["approver"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_66385cf2b66d99d2b68be9d','plan','sue','e4e0602c1c1efe39aa7b74aa63ee3e6ee9ddffa0864d11bbc499c711d7fdd774','["supervisor"]','library',NULL,NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,0,'act_66385cf2fe9bf8cddaad556','plan','bob','fb870aebf4ea6bb4672b4fb03f0cc7f25d696001eff34c6d8b7085885936e9cb','["approver"]','library','Wrong customer.',NULL);
INSERT INTO "signoff_votes" VALUES(1896048060.0,1,'act_66385cf3240ec326c4e4eef','plan','bob','9c735f0389b2b492b6f6108e1d837407f21b13965ed9d603a1bfc87a0b79ee78','["approver"]','library',NULL,NULL);
CREATE INDEX signoff_tasks_children ON signoff_tasks (tenant, parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX signoff_tasks_held ON signoff_tasks (tenant, id) WHERE control IN ('draining', 'human', 'paused');
CREATE INDEX signoff_tasks_leases ON signoff_tasks (lease_until) WHERE lease_until IS NOT NULL;
CREATE INDEX signoff_tasks_recent ON signoff_tasks (tenant, created_at, id) WHERE id != '';
CREATE INDEX signoff_tasks_resumes ON signoff_tasks (resume_at) WHERE resume_at IS NOT NULL;
CREATE INDEX signoff_actions_attention ON signoff_actions (tenant, id) WHERE attention IS NOT NULL;
CREATE INDEX signoff_actions_counted ON signoff_actions (tenant, tool, counted_at) WHERE counted_at IS NOT NULL;
CREATE INDEX signoff_actions_due ON signoff_actions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signoff_actions_history ON signoff_actions (tenant, id) WHERE first_seq > 0;
CREATE UNIQUE INDEX signoff_actions_key ON signoff_actions (tenant, task_id, live_key) WHERE live_key IS NOT NULL;
CREATE INDEX signoff_actions_open ON signoff_actions (tenant, task_id) WHERE ended_at IS NULL;
CREATE INDEX signoff_actions_ready ON signoff_actions (id) WHERE state IN ('planning', 'approved');
CREATE INDEX signoff_actions_task ON signoff_actions (task_id, tenant, id);
CREATE INDEX signoff_actions_twins ON signoff_actions (effect_key, id) WHERE effect_key IS NOT NULL;
CREATE INDEX signoff_actions_waiting ON signoff_actions (tenant, expires_at) WHERE state = 'awaiting_approval';
CREATE INDEX signoff_actions_operation_id ON signoff_actions (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX signoff_actions_trace_id ON signoff_actions (trace_id) WHERE trace_id IS NOT NULL;
CREATE INDEX signoff_actions_tool_call_id ON signoff_actions (tool_call_id) WHERE tool_call_id IS NOT NULL;
CREATE INDEX signoff_items_operation_id ON signoff_items (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX signoff_events_feed ON signoff_events (tenant, at, task_id, seq) WHERE seq > 0;
CREATE INDEX signoff_events_outbox ON signoff_events (notice_at) WHERE notice_at IS NOT NULL;
CREATE UNIQUE INDEX signoff_questions_key ON signoff_questions (tenant, task_id, live_key) WHERE live_key IS NOT NULL;
CREATE INDEX signoff_questions_open ON signoff_questions (expires_at) WHERE ended_at IS NULL;
CREATE INDEX signoff_questions_task ON signoff_questions (tenant, task_id, id);
CREATE INDEX signoff_grants_task ON signoff_grants (tenant, task_id);
CREATE UNIQUE INDEX signoff_tokens_digest ON signoff_tokens (digest);
CREATE INDEX signoff_tokens_holder ON signoff_tokens (tenant, name);
CREATE UNIQUE INDEX signoff_logins_identity ON signoff_logins (identity) WHERE identity IS NOT NULL;
CREATE INDEX signoff_reviews_open ON signoff_reviews (tenant, at) WHERE reviewed_at IS NULL;
CREATE UNIQUE INDEX signoff_channels_name ON signoff_channels (tenant, name);
CREATE INDEX signoff_contacts_address ON signoff_contacts (channel_id, address);
CREATE INDEX signoff_deliveries_copies ON signoff_deliveries (action_id) WHERE copy IS NOT NULL;
CREATE INDEX signoff_deliveries_due ON signoff_deliveries (channel_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signoff_deliveries_sent ON signoff_deliveries (channel_id, sent_at) WHERE sent_at IS NOT NULL;
COMMIT;
